//! What the reconciler needs to find the reservations that Kafka has lost, and to send them again.

use jiff::Timestamp;
use seckill_domain::{Event, EventKind, OrderId, TraceContext, VoucherId};
use seckill_schema::queries;

use crate::{
    Error, Ledger, outbox,
    postgres::{
        rows::{self, column},
        tx::{Params, TxSettings},
    },
    sale::locks::{self, Lock},
};

/// The reservations that were not known to be confirmed at one moment.
#[derive(Debug, Clone)]
pub struct Unsettled {
    pub vouchers: Vec<UnsettledVoucher>,
    /// Those reservations that were still in the outbox have outbox ids no higher than this.
    pub newest_outbox_id: i64,
    pub at: Timestamp,
    /// Whether a reservation that was noted as overdue earlier is due to be checked again.
    pub has_overdue: bool,
}

/// The reservations with `settled_seq < seq <= taken`.
#[derive(Debug, Clone)]
pub struct UnsettledVoucher {
    pub id: VoucherId,
    pub settled_seq: i64,
    pub taken: i64,
}

/// A reservation that was unconfirmed when the search came to it.
#[derive(Debug, Clone, Copy)]
pub struct Overdue {
    pub order: OrderId,
    pub is_confirmed: bool,
}

impl Ledger {
    /// Compares counters only. `None` means that no reservation needs a look.
    pub async fn unsettled(&self) -> Result<Option<Unsettled>, Error> {
        let tx = self.begin(TxSettings::BROWSE).await?;
        let (vouchers, due) = tokio::try_join!(
            tx.query(queries::STOCK_UNSETTLED, &[]),
            tx.query(queries::OVERDUE_ANY_DUE, &[])
        )?;
        let has_overdue: bool = rows::get(rows::only(&due)?, "any_due")?;
        if vouchers.is_empty() && !has_overdue {
            return tx.rollback().await.map(|()| None);
        }
        let newest = tx.query(queries::OUTBOX_NEWEST, &[]).await?;
        tx.rollback().await?;
        Ok(Some(Unsettled {
            vouchers: rows::each(&vouchers, |row| {
                Ok(UnsettledVoucher {
                    id: rows::id(row, "voucher_id")?,
                    settled_seq: rows::get(row, "settled_seq")?,
                    taken: rows::get(row, "taken")?,
                })
            })?,
            newest_outbox_id: rows::get::<Option<_>>(rows::only(&newest)?, "max")?.unwrap_or(0),
            at: rows::get(rows::only(&due)?, "now")?,
            has_overdue,
        }))
    }

    /// The reservations with `after < seq <= up_to` that have no order, with their seq, lowest first.
    pub async fn unconfirmed(
        &self,
        voucher: &VoucherId,
        after: i64,
        up_to: i64,
    ) -> Result<Vec<(OrderId, i64)>, Error> {
        let query = queries::RESERVATIONS_UNCONFIRMED;
        let found =
            self.read(TxSettings::QUICK, query, &[&voucher.as_str(), &after, &up_to]).await?;
        rows::each(&found, |row| Ok((rows::order_id(row, "order_id")?, rows::get(row, "seq")?)))
    }

    /// Records that the reservations up to `seq` have been checked. Only those in `unconfirmed`
    /// need to be checked again, from the time `due`.
    pub async fn note_overdue(
        &self,
        voucher: &VoucherId,
        seq: i64,
        unconfirmed: &[(OrderId, i64)],
        due: Timestamp,
    ) -> Result<(), Error> {
        let (orders, seqs): (Vec<_>, Vec<_>) =
            unconfirmed.iter().map(|(id, seq)| (id.0, *seq)).unzip();
        let params: Params = &[&voucher.as_str(), &seq, &orders, &seqs, &due];
        let attempt = || async {
            let tx = self.begin(TxSettings::LOCKING).await?;
            self.lock(&tx, Lock::Stock, &[voucher.as_str()]).await?;
            tx.execute(queries::OVERDUE_NOTE, params).await?;
            tx.commit().await
        };
        locks::without_waiting(attempt).await
    }

    /// Up to `limit` overdue reservations that were due for another look at `at`.
    pub async fn overdue(&self, at: Timestamp, limit: usize) -> Result<Vec<Overdue>, Error> {
        let found =
            self.read(TxSettings::QUICK, queries::OVERDUE_DUE, &[&at, &(limit as i64)]).await?;
        rows::each(&found, |row| {
            Ok(Overdue {
                order: rows::order_id(row, "order_id")?,
                is_confirmed: rows::get(row, "is_confirmed")?,
            })
        })
    }

    /// Forgets those that are confirmed, and sets the time of the next look at the others.
    pub async fn postpone_overdue(&self, overdue: &[Overdue]) -> Result<(), Error> {
        let ids = |confirmed| {
            overdue
                .iter()
                .filter(|it| it.is_confirmed == confirmed)
                .map(|it| it.order.0)
                .collect::<Vec<_>>()
        };
        self.write(queries::OVERDUE_POSTPONE, &[&ids(true), &ids(false)]).await.map(drop)
    }

    /// Puts reservations that were lost as of `lost_at` back into the outbox under their first event
    /// id, unless they were resent too recently. Returns how many it put back.
    pub async fn resend(
        &self,
        lost: &[OrderId],
        lost_at: Timestamp,
        trace: &TraceContext,
    ) -> Result<usize, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        let ids = column(lost, |id| id.0);
        let claimed = tx.query(queries::RESERVATIONS_CLAIM_RESEND, &[&ids, &lost_at]).await?;
        let events: Vec<Event> = rows::each(&claimed, |row| {
            let own: Option<String> = rows::get(row, "traceparent")?;
            let trace =
                own.map_or_else(|| trace.clone(), |parent| TraceContext { parent, state: None });
            Ok(Event::of_order(EventKind::OrderReserved, &rows::reservation(row)?, trace))
        })?;
        outbox::append(&tx, &events).await?;
        tx.commit().await?;
        Ok(events.len())
    }
}
