//! Promise 8: nobody gets units that a waiting entry before them would have fitted. The line's order is
//! recomputed here, and whatever was told of an entry or a draw must still stand.

use std::collections::HashMap;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::Verdict;
use crate::history::{Asks, Draw, Entry, History, Line};

pub fn judge(history: &History) -> Verdict {
    let mut verdict = Verdict::on(8, "Nobody overtakes the line");
    for (voucher, line) in &history.lines {
        let in_order = in_order(line, &mut verdict);
        judge_orders(history, voucher, &in_order, &mut verdict);
    }
    judge_what_was_told(history, &mut verdict);
    let entries: usize = history.lines.values().map(|line| line.entries.len()).sum();
    let draws = history.lines.values().filter(|line| line.draw.is_some()).count();
    verdict.remark = format!(
        "orders of vouchers with a line; {entries} entries in {draws} draws and {} waiting lists",
        history.lines.len() - draws
    );
    verdict
}

pub(super) fn sha256(text: String) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn in_order<'a>(line: &'a Line, verdict: &mut Verdict) -> Vec<&'a Entry> {
    let (mut tickets, later): (Vec<_>, Vec<_>) =
        line.entries.iter().partition(|it| it.ticket.is_some());
    verdict.require(later.is_sorted_by_key(|it| it.entered), || {
        format!("not in arrival order: {later:?}")
    });
    if let Some(Draw { secret, seed, seed_source, tickets: count, starts_at }) = &line.draw {
        let numbers = tickets.iter().filter_map(|entry| entry.ticket);
        verdict.require(numbers.eq(1..=*count), || {
            format!("not the tickets 1 to {count}: {tickets:?}")
        });
        let commitment = Some(sha256(format!("{secret}:{seed_source}")));
        for entry in &line.entries {
            let holds = entry.commitment == commitment
                && entry.ticket.is_some() == (entry.entered < *starts_at);
            verdict.require(holds, || format!("{entry:?} in {:?}", line.draw));
        }
        tickets.sort_by_cached_key(|entry| {
            sha256(format!("{secret}:{seed}:{}", entry.ticket.unwrap()))
        });
        for (entry, rank) in tickets.iter().zip(1..) {
            verdict
                .require(entry.rank == Some(rank), || format!("{entry:?} should have rank {rank}"));
        }
    }
    [tickets, later].concat()
}

/// An order proves that its own quantity was free. So no earlier entry for as many or fewer may have waited.
fn judge_orders(history: &History, voucher: &str, line: &[&Entry], verdict: &mut Verdict) {
    let mut asked_to_leave = HashMap::new();
    for call in
        history.line_calls.iter().filter(|it| it.asks == Asks::Leave && it.voucher == voucher)
    {
        asked_to_leave.entry(&call.user).or_insert(call.sent);
    }
    let orders: Vec<_> = history.orders.iter().filter(|order| order.voucher == voucher).collect();
    let turn_of: HashMap<_, _> = orders.iter().map(|order| &order.id).zip(0..).collect();
    for (order, turn) in orders.iter().zip(0..).filter(|(order, _)| !order.wish.is_grant) {
        let at: Timestamp = order.life[0].1;
        let own = line.iter().position(|entry| entry.user == order.user);
        let was_waiting = |entry: &Entry| match (&entry.order, &*entry.status) {
            (Some(id), _) => turn_of.get(id).is_none_or(|own_turn| *own_turn > turn),
            (None, "left") => asked_to_leave.get(&entry.user).is_none_or(|sent| *sent > at),
            (None, _) => true,
        };
        let passed = line[..own.unwrap_or(line.len())].iter().find(|entry| {
            entry.entered <= at && entry.quantity <= order.wish.quantity && was_waiting(entry)
        });
        verdict.check(passed.is_none(), || format!("{order:?} overtook {passed:?}"));
        let holds = own.is_none_or(|own| line[own].order.as_ref() == Some(&order.id));
        verdict.require(holds, || format!("{order:?} is not on its entry"));
    }
}

fn judge_what_was_told(history: &History, verdict: &mut Verdict) {
    let entries = history.lines.values().flat_map(|line| &line.entries);
    let stored: HashMap<_, _> = entries.map(|entry| (&entry.user, entry)).collect();
    for heard in history.line_calls.iter().filter_map(|call| call.heard.as_ref()) {
        let now = stored.get(&heard.user);
        let holds = now.is_some_and(|&now| {
            let Entry { status, order, .. } =
                if heard.status == "waiting" { now } else { heard }.clone();
            Entry { status, order, rank: heard.rank.or(now.rank), ..heard.clone() } == *now
        });
        verdict.require(holds, || format!("{heard:?} was told, but stored: {now:?}"));
    }
    for (voucher, record) in &history.records {
        let draw = history.lines[voucher].draw.as_ref();
        let holds = draw.is_some_and(|Draw { secret, seed, tickets, .. }| {
            record["secret"] == *secret && record["seed"] == *seed && record["tickets"] == *tickets
        });
        verdict.require(holds, || format!("{record} was told, but stored: {draw:?}"));
    }
}
