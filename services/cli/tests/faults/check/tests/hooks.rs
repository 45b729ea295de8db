//! A webhook that fails its first call, and then accepts every event.

use super::*;
use crate::history::HookCall;

const NONE: [usize; 0] = [];

fn call(event_id: &str) -> HookCall {
    let (event_id, time) = (event_id.into(), Some(at(20)));
    HookCall { event_id, is_sample: false, content: 0, time, is_signed: true, is_accepted: true }
}

fn broken_by(spoil: impl FnOnce(&mut Vec<HookCall>)) -> Vec<usize> {
    let mut history = super::single_units::sound();
    let events = history.order_events.iter().chain(&history.voucher_events);
    let mut calls = vec![HookCall { is_accepted: false, ..call("b1") }];
    calls.extend(events.map(|event| call(&event.event_id)));
    spoil(&mut calls);
    history.unread_at_deletion.push(at(19)..at(21));
    broken_in(history, |history| history.hook_calls = Some(calls))
}

#[test]
fn repeats_samples_and_any_order_pass() {
    assert_eq!(broken_by(|calls| calls.reverse()), NONE);
    let sample = HookCall { is_sample: true, time: None, ..call("sample") };
    assert_eq!(broken_by(|calls| calls.push(sample)), NONE);
}

#[test]
fn an_event_that_was_never_accepted_is_reported_even_if_its_topic_was_deleted() {
    for id in ["a3", "tea2"] {
        assert_eq!(broken_by(|calls| calls.retain(|call| call.event_id != id)), [5]);
    }
    assert_eq!(broken_by(|calls| calls.retain(|it| it.event_id != "b1" || !it.is_accepted)), [5]);
}

#[test]
fn a_bad_signature_or_another_value_is_reported_also_in_a_call_that_failed() {
    assert_eq!(broken_by(|calls| calls[0].is_signed = false), [5]);
    assert_eq!(broken_by(|calls| calls[0].content = 1), [5]);
}

#[test]
fn an_event_that_kafka_never_gave_is_excused_only_by_a_deletion_of_its_time() {
    assert_eq!(broken_by(|calls| calls.push(call("unknown"))), NONE);
    assert_eq!(
        broken_by(|calls| calls.push(HookCall { time: Some(at(30)), ..call("unknown") })),
        [5]
    );
}
