//! The check that every change reaches each webhook that asked for it.

use seckill_domain::webhook::Webhook;
use seckill_terminal::output::count;

use super::report::Report;

pub fn check(endpoints: &[Webhook], report: &mut Report) {
    for Webhook { id, backlog, retrying, given_up, missed, .. } in endpoints {
        if backlog + retrying + given_up > 0 {
            let [backlog, retrying, given_up] = [*backlog, *retrying, *given_up].map(count);
            report.in_flight.push(format!(
                "webhook {id}: unread messages: {backlog}; failed deliveries to be retried: {retrying}, given up: {given_up}"
            ));
        }
        if *missed > 0 {
            let detail = "Kafka dropped events before a webhook got them; bring its receiver up to date from \
                          the REST API, then discard the webhook's failures";
            let row = format!("webhook {id}: up to {} events", count(*missed));
            report.breach("missed_webhook_event", "", detail, vec![row]);
        }
    }
}
