//! Promise 5, for webhooks: the endpoint has accepted each event that Kafka gave. Every call that it got was
//! well signed, and had the id, the type and the value of a true event.

use std::collections::{BTreeSet, HashSet};

use super::Verdict;
use crate::history::History;

/// Returns its part of the remark.
pub fn judge(history: &History, verdict: &mut Verdict) -> String {
    let Some(calls) = &history.hook_calls else { return "no webhook".into() };
    let events = [&history.order_events, &history.voucher_events, &history.entry_events];
    let published: HashSet<(&str, u64)> =
        events.into_iter().flatten().map(|event| (&*event.event_id, event.content)).collect();
    let ids: BTreeSet<&str> = published.iter().map(|(id, _)| *id).collect();

    let mut accepted = HashSet::new();
    for call in calls {
        // The notifier may have read an event just before its topic was deleted.
        let went_unread = || {
            let mut windows = history.unread_at_deletion.iter();
            !ids.contains(&*call.event_id)
                && windows.any(|window| call.time.is_some_and(|time| window.contains(&time)))
        };
        let is_true =
            call.is_sample || published.contains(&(&*call.event_id, call.content)) || went_unread();
        verdict.require(is_true, || format!("{call:?} is no event that Kafka gave"));
        verdict.require(call.is_signed, || format!("{call:?} has no good signature"));
        if call.is_accepted && !call.is_sample {
            accepted.insert(&*call.event_id);
        }
    }
    for id in &ids {
        verdict.require(accepted.contains(id), || format!("the webhook never accepted event {id}"));
    }
    let failed = calls.iter().filter(|call| !call.is_accepted).count();
    format!(
        "the webhook accepted {} events in {} calls, of which it failed {failed}",
        accepted.len(),
        calls.len()
    )
}
