//! Takes an entry out of its line, at the buyer's wish or for an erasure.

use seckill_domain::{
    Event, EventKind, TraceContext, UserId, Voucher, VoucherId,
    line::{self, Entry},
    published,
};
use seckill_schema::queries;

use crate::{
    Error, Ledger, SHARDS, outbox,
    postgres::tx::{Params, Tx, TxSettings},
    sale::{self, locks},
};

impl Ledger {
    /// Takes the buyer's entry out of the line, and returns the entry as it is afterwards. It may
    /// have been served just before this call. The voucher is returned only if this call removed
    /// the entry.
    pub async fn leave_line(
        &self,
        voucher: &VoucherId,
        user: &UserId,
        trace: &TraceContext,
    ) -> Result<Option<(published::Entry, Option<Voucher>)>, Error> {
        locks::patiently(|| self.try_leave(voucher, user, trace)).await
    }

    async fn try_leave(
        &self,
        id: &VoucherId,
        user: &UserId,
        trace: &TraceContext,
    ) -> Result<Option<(published::Entry, Option<Voucher>)>, Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        let voucher = self.lock_gate(&tx, id).await?;
        let Some((mut voucher, entry)) = voucher.zip(read_entry(&tx, id, user).await?) else {
            return tx.rollback().await.map(|()| None);
        };
        let version = voucher.counters.version;
        let entry = leave(&tx, &mut voucher, entry, trace).await?;
        let has_left = voucher.counters.version > version;
        if has_left {
            sale::save_counters(&tx, &[&voucher]).await?;
        }
        // The commit is also the barrier for an entry that was only read.
        tx.commit().await?;
        Ok(Some((entry, has_left.then_some(voucher))))
    }
}

/// Gives the user's entry to `alias`, and takes it out of the line. The caller stores the voucher.
pub(crate) async fn erase(
    tx: &Tx,
    voucher: &mut Voucher,
    user: &UserId,
    alias: &UserId,
    trace: &TraceContext,
) -> Result<(), Error> {
    let Some(entry) = read_entry(tx, &voucher.id, user).await? else { return Ok(()) };
    let [old_key, new_key] = [user, alias].map(|user| Entry::key(&voucher.id, user));
    let params: Params =
        &[&voucher.id.as_str(), &user.as_str(), &alias.as_str(), &old_key, &new_key, &SHARDS];
    tx.execute(queries::ERASURE_RENAME_ENTRY, params).await?;
    leave(tx, voucher, Entry { user_id: alias.clone(), ..entry }, trace).await.map(drop)
}

async fn read_entry(tx: &Tx, voucher: &VoucherId, user: &UserId) -> Result<Option<Entry>, Error> {
    Ok(super::read_entries(tx, &[(voucher.as_str(), user.as_str())]).await?.remove(0))
}

async fn leave(
    tx: &Tx,
    voucher: &mut Voucher,
    entry: Entry,
    trace: &TraceContext,
) -> Result<published::Entry, Error> {
    let front = super::read_front(tx, voucher).await?;
    let Some((left, news)) = line::leave(voucher, &entry) else {
        return Ok(published::Entry::of(entry, voucher, &front));
    };
    let shown = published::Entry::of(left.clone(), voucher, &front);
    let mut events =
        vec![Event::of_entry(EventKind::EntryLeft, &shown, voucher.server_time, trace.clone())];
    events.extend(news.map(|kind| Event::of_voucher(kind, voucher, trace.clone())));
    let left = [left];
    tokio::try_join!(super::save_entries(tx, &left), outbox::append(tx, &events))?;
    Ok(shown)
}
