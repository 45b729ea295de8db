//! Takes an entry out of its line, at the buyer's wish or for an erasure.

use std::collections::{BTreeSet, HashMap};

use seckill_domain::{
    Event, EventKind, TraceContext, UserId, Voucher, VoucherId,
    line::{self, Entry, Front},
    published,
};
use seckill_schema::queries;

use crate::{
    Answer, Batch, Error, Ledger, SHARDS, outbox,
    postgres::{
        rows::column,
        tx::{Params, Tx, TxSettings, in_order},
    },
    sale::{self, locks},
};

/// A buyer who wants to leave a line.
#[derive(Debug, Clone)]
pub struct Leaver {
    pub voucher: VoucherId,
    pub user: UserId,
    pub trace: TraceContext,
}

/// The entries that have left, and their events.
#[derive(Default)]
struct Departures {
    entries: Vec<Entry>,
    events: Vec<Event>,
}

impl Ledger {
    /// Gives each buyer's entry as it is afterwards, and whether that request took it out of the line. It
    /// may have been served just before. [`Error::Locked`] means that nothing was decided.
    pub async fn leave_lines(
        &self,
        leavers: &[Leaver],
    ) -> Result<Batch<(published::Entry, bool)>, Error> {
        locks::without_waiting(|| self.try_leave(leavers)).await
    }

    async fn try_leave(
        &self,
        leavers: &[Leaver],
    ) -> Result<Batch<(published::Entry, bool)>, Error> {
        let tx = self.begin_with_reads(TxSettings::LOCKING).await?;
        let ids = sale::distinct(leavers.iter().map(|leaver| &leaver.voucher));
        let wanted = column(leavers, |leaver| (leaver.voucher.as_str(), leaver.user.as_str()));
        let params: Params = &[&ids];
        let reads =
            in_order(super::read_entries(&tx, &wanted), tx.query(queries::LINE_FRONTS, params));
        let (mut vouchers, (entries, fronts)) = self.lock_gates(&tx, &ids, reads).await?;
        let fronts = super::fronts(&fronts, &vouchers)?;
        let mut entries: HashMap<_, _> =
            wanted.iter().zip(entries).filter_map(|(key, it)| Some((*key, it?))).collect();

        let (mut departures, mut answers) = (Departures::default(), Vec::new());
        for (Leaver { voucher: id, trace, .. }, key) in leavers.iter().zip(&wanted) {
            answers.push(match (vouchers.get_mut(id), fronts.get(id), entries.get_mut(key)) {
                (Some(voucher), Some(front), Some(entry)) => {
                    Answer::Decided(departures.add(voucher, front, entry, trace))
                }
                _ => Answer::NotFound,
            });
        }
        let changed: BTreeSet<_> = departures.entries.iter().map(|it| &it.voucher_id).collect();
        vouchers.retain(|id, _| changed.contains(id));
        let changed: Vec<&Voucher> = vouchers.values().collect();
        tokio::try_join!(departures.store(&tx), sale::save_counters(&tx, &changed))?;
        // The commit is also the barrier for an entry that was only read.
        tx.commit().await?;
        Ok(Batch { answers, vouchers: vouchers.into_values().collect() })
    }
}

impl Departures {
    /// Takes the entry out of the line, and says whether it was waiting.
    fn add(
        &mut self,
        voucher: &mut Voucher,
        front: &Front,
        entry: &mut Entry,
        trace: &TraceContext,
    ) -> (published::Entry, bool) {
        let Some((left, news)) = line::leave(voucher, entry) else {
            return (published::Entry::of(entry.clone(), voucher, front), false);
        };
        *entry = left.clone();
        let shown = published::Entry::of(left.clone(), voucher, front);
        self.events.push(Event::of_entry(
            EventKind::EntryLeft,
            &shown,
            voucher.server_time,
            trace.clone(),
        ));
        self.events.extend(news.map(|kind| Event::of_voucher(kind, voucher, trace.clone())));
        self.entries.push(left);
        (shown, true)
    }

    async fn store(&self, tx: &Tx) -> Result<(), Error> {
        tokio::try_join!(super::save_entries(tx, &self.entries), outbox::append(tx, &self.events))
            .map(drop)
    }
}

/// Gives the user's entry to `alias`, and takes it out of the line. The caller stores the voucher.
/// Its events that wait for the relay are among the outbox rows `waiting`.
pub(crate) async fn erase(
    tx: &Tx,
    voucher: &mut Voucher,
    user: &UserId,
    alias: &UserId,
    waiting: &[i64],
    trace: &TraceContext,
) -> Result<(), Error> {
    let found = super::read_entries(tx, &[(voucher.id.as_str(), user.as_str())]).await?;
    let Some(entry) = found.into_iter().flatten().next() else { return Ok(()) };
    let [old_key, new_key] = [user, alias].map(|user| Entry::key(&voucher.id, user));
    let params: Params = &[
        &voucher.id.as_str(),
        &user.as_str(),
        &alias.as_str(),
        &old_key,
        &new_key,
        &SHARDS,
        &waiting,
    ];
    tx.execute(queries::ERASURE_RENAME_ENTRY, params).await?;
    let (front, mut departure) = (super::read_front(tx, voucher).await?, Departures::default());
    departure.add(voucher, &front, &mut Entry { user_id: alias.clone(), ..entry }, trace);
    departure.store(tx).await
}
