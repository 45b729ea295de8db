//! Sorts the errors of a consumer group member by what has to be done about them.

use rdkafka::{error::KafkaError, types::RDKafkaErrorCode::*};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Trouble {
    /// Part of a fail-over or a rebalance, which librdkafka recovers from by itself. If a broker
    /// stays unreachable, that is reported when the request for the group's progress fails.
    Routine,
    /// Only a new client gets past it, as when the topic was replaced.
    Lasting,
    /// librdkafka keeps trying, perhaps for ever, while other partitions may go on. An operator has
    /// to hear of it.
    Obstacle,
}

impl Trouble {
    pub(crate) fn of(error: &KafkaError) -> Self {
        if matches!(error, KafkaError::MessageConsumptionFatal(_)) {
            return Self::Lasting;
        }
        match error.rdkafka_error_code() {
            Some(
                UnknownTopicOrPartition
                | UnknownTopic
                | UnknownPartition
                | TopicAuthorizationFailed
                | GroupAuthorizationFailed,
            ) => Self::Lasting,
            Some(
                BrokerTransportFailure
                | AllBrokersDown
                | Resolve
                | OperationTimedOut
                | TimedOutQueue
                | WaitingForCoordinator
                | NotCoordinator
                | CoordinatorNotAvailable
                | CoordinatorLoadInProgress
                | LeaderNotAvailable
                | NotLeaderForPartition
                | RebalanceInProgress
                | IllegalGeneration
                | UnknownMemberId
                | AssignmentLost
                | PollExceeded
                | NoOffset,
            ) => Self::Routine,
            _ => Self::Obstacle,
        }
    }
}
