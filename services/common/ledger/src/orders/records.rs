//! Stores what goes with the changes of orders: their history, their events, and the units that they give up.

use std::collections::{BTreeMap, HashMap};

use seckill_domain::{Event, Record, Voucher};
use seckill_schema::queries;

use super::history;
use crate::{
    Error, Ledger, outbox,
    postgres::tx::{Params, Tx},
    sale::{self, locks::Lock},
};

impl Ledger {
    /// Returns the vouchers that got units back or wrote some off. The caller must hold the locks of
    /// the orders, and of those vouchers' stock.
    pub(super) async fn store_records(
        &self,
        tx: &Tx,
        records: &[Record],
    ) -> Result<Vec<Voucher>, Error> {
        if records.is_empty() {
            return Ok(Vec::new());
        }
        let events = events_by_staff(records);
        tokio::try_join!(history::add_to_orders(tx, records), outbox::append(tx, &events))?;
        self.restock(tx, records).await
    }

    async fn restock(&self, tx: &Tx, records: &[Record]) -> Result<Vec<Voucher>, Error> {
        let mut by_voucher: BTreeMap<&str, Vec<&Record>> = BTreeMap::new();
        for record in records.iter().filter(|it| it.freed + it.written_off > 0) {
            by_voucher.entry(record.order.voucher_id.as_str()).or_default().push(record);
        }
        if by_voucher.is_empty() {
            return Ok(Vec::new());
        }
        let ids: Vec<&str> = by_voucher.keys().copied().collect();
        let (_, mut vouchers) =
            self.lock_and_read(tx, Lock::Quota, &ids, sale::by_ids(tx, &ids)).await?;
        if vouchers.len() < ids.len() {
            return Err(Error::Inconsistent("an order has no voucher"));
        }
        let (mut freed, mut events) = (Vec::new(), Vec::new());
        for (voucher, records) in vouchers.values_mut().zip(by_voucher.values()) {
            let was_available = voucher.counters.available;
            for record in records {
                voucher.counters.available += i64::from(record.freed);
                voucher.counters.written_off += i64::from(record.written_off);
            }
            freed.push(voucher.counters.available - was_available);
            let cause = records.iter().find(|it| it.freed > 0).unwrap_or(&records[0]);
            events.extend(voucher.changed(was_available).map(|kind| Event {
                staff: cause.staff().cloned(),
                ..Event::of_voucher(kind, voucher, cause.author.trace.clone())
            }));
        }
        let (changed, params): (Vec<_>, Params) = (vouchers.values().collect(), &[&ids, &freed]);
        tokio::try_join!(
            tx.execute(queries::STOCK_INCREMENT, params),
            sale::save_counters(tx, &changed),
            outbox::append(tx, &events)
        )?;
        Ok(vouchers.into_values().collect())
    }
}

/// A row of the outbox names one member of staff, so each one's events are put together. Those of one
/// order keep their sequence.
fn events_by_staff(records: &[Record]) -> Vec<Event> {
    let (mut seen, mut events) = (HashMap::new(), Vec::with_capacity(records.len()));
    for record in records {
        let nth: &mut u32 = seen.entry(record.order.id).or_default();
        *nth += 1;
        events.extend(record.event().map(|event| (*nth, event)));
    }
    events.sort_by(|(nth, one), (other_nth, other)| {
        (nth, &one.staff).cmp(&(other_nth, &other.staff))
    });
    events.into_iter().map(|(_, event)| event).collect()
}
