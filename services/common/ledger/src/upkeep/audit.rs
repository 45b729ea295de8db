//! The stored facts that the audit judges, all from one snapshot.

use jiff::Timestamp;
use seckill_domain::{OrderId, VoucherId};
use seckill_schema::queries::{self, Query};
use tokio_postgres::Row;

use crate::{
    Error, Ledger,
    postgres::{rows, tx::TxSettings},
};

/// One voucher's counters, beside what its rows add up to. A counter is `None` if its row is gone.
#[derive(Debug, Clone)]
pub struct Tally {
    pub voucher: VoucherId,
    pub total: i64,
    pub free: Option<i64>,
    pub taken: Option<i64>,
    pub stock: Option<i64>,
    pub confirmed: Option<i64>,
    pub reservations: i64,
    pub highest_seq: i64,
    pub unconfirmed: i64,
    pub orders: i64,
    /// Confirmed or paid.
    pub live_orders: i64,
    /// The stored counters of units.
    pub units_taken: Option<i64>,
    pub units_confirmed: Option<i64>,
    pub written_off: Option<i64>,
    /// What the rows add up to, in units.
    pub reserved_units: i64,
    pub unconfirmed_units: i64,
    pub ordered_units: i64,
    pub live_units: i64,
    pub written_off_units: i64,
}

/// Names an order or a reservation. Its ids are plain text, as a damaged row may hold anything.
#[derive(Debug, Clone)]
pub struct OrderRef {
    pub id: OrderId,
    pub voucher: String,
    pub user: String,
}

#[derive(Debug)]
pub struct AuditSnapshot {
    pub tallies: Vec<Tally>,
    /// Orders of a buyer who got a further order for the same voucher, either while one was still
    /// live or without naming the order that it replaces.
    pub duplicates: Vec<OrderRef>,
    /// Orders that match no reservation.
    pub unbacked: Vec<OrderRef>,
    /// Reservations of a voucher that does not exist.
    pub orphans: Vec<OrderRef>,
    /// Reservations that have left the outbox and have no order: in Kafka, or lost.
    pub departed: Vec<OrderRef>,
    /// Orders whose redemptions do not add up, or exceed what was bought.
    pub misredeemed: Vec<OrderRef>,
    /// Orders whose journal does not add up to their payment and their refunds.
    pub unbalanced: Vec<OrderRef>,
    /// Orders that the cancellation of their voucher did not stop.
    pub after_cancel: Vec<OrderRef>,
    /// Orders whose history does not match their version.
    pub unrecorded: Vec<OrderRef>,
    /// Orders that took units which should have gone to a waiting entry.
    pub overtaking: Vec<OrderRef>,
    /// Orders that do not match their buyer's entry.
    pub misserved: Vec<OrderRef>,
    /// Orders that were won while the shop was halted.
    pub while_halted: Vec<OrderRef>,
    pub broken_lines: Vec<(String, LineFault)>,
    /// Live orders that are not their buyer's or their person's only one in a group, or that the
    /// group's claims do not know.
    pub in_broken_groups: Vec<OrderRef>,
    /// Orders and entries whose buyer is not bound to a person, although the voucher has `one_per`.
    pub unbound: Vec<OrderRef>,
    pub drand_draws: Vec<DrandDraw>,
}

/// A draw whose `seed_source` may name a round of drand.
#[derive(Debug, Clone)]
pub struct DrandDraw {
    pub voucher: String,
    pub starts_at: Option<Timestamp>,
    pub seed_source: String,
    pub seed: Option<String>,
    pub signature: Option<String>,
}

/// How a voucher's line contradicts itself.
#[derive(Debug, Clone, Copy)]
pub enum LineFault {
    /// The counts of tickets and of waiting entries do not match the rows.
    Counters,
    /// It has work to do, and is not marked for the reconciler.
    Forgotten,
    /// The commitment or the ranking does not follow from the secret.
    Draw,
}

impl Ledger {
    /// Reads one voucher or all of them. Each list of rows stops at `limit`.
    pub async fn audit_snapshot(
        &self,
        voucher: Option<&VoucherId>,
        limit: i64,
    ) -> Result<AuditSnapshot, Error> {
        let voucher = voucher.map(VoucherId::as_str);
        let tx = self.begin(TxSettings::AUDIT).await?;
        let list = async |query: Query| {
            rows::each(&tx.query(query, &[&voucher, &limit]).await?, order_ref)
        };
        let snapshot = AuditSnapshot {
            tallies: rows::each(&tx.query(queries::AUDIT_TALLIES, &[&voucher]).await?, tally)?,
            duplicates: list(queries::AUDIT_DUPLICATE_BUYERS).await?,
            unbacked: list(queries::AUDIT_UNBACKED_ORDERS).await?,
            orphans: list(queries::AUDIT_ORPHAN_RESERVATIONS).await?,
            departed: list(queries::AUDIT_DEPARTED_RESERVATIONS).await?,
            misredeemed: list(queries::AUDIT_MISREDEEMED_ORDERS).await?,
            unbalanced: list(queries::AUDIT_UNBALANCED_ORDERS).await?,
            after_cancel: list(queries::AUDIT_USED_AFTER_CANCEL).await?,
            unrecorded: list(queries::AUDIT_BROKEN_HISTORIES).await?,
            overtaking: list(queries::AUDIT_OVERTAKING_ORDERS).await?,
            misserved: list(queries::AUDIT_MISSERVED_ENTRIES).await?,
            while_halted: list(queries::AUDIT_SOLD_WHILE_HALTED).await?,
            in_broken_groups: list(queries::AUDIT_BROKEN_GROUPS).await?,
            unbound: list(queries::AUDIT_UNBOUND_BUYERS).await?,
            drand_draws: rows::each(
                &tx.query(queries::AUDIT_DRAND_DRAWS, &[&voucher]).await?,
                drand_draw,
            )?,
            broken_lines: rows::each(
                &tx.query(queries::AUDIT_BROKEN_LINES, &[&voucher, &limit]).await?,
                line_fault,
            )?,
        };
        tx.rollback().await?;
        Ok(snapshot)
    }
}

fn tally(row: &Row) -> Result<Tally, Error> {
    Ok(Tally {
        voucher: rows::id(row, "id")?,
        total: rows::get(row, "total")?,
        free: rows::get(row, "free")?,
        taken: rows::get(row, "taken")?,
        stock: rows::get(row, "stock")?,
        confirmed: rows::get(row, "confirmed")?,
        reservations: rows::get(row, "reservations")?,
        highest_seq: rows::get(row, "highest_seq")?,
        unconfirmed: rows::get(row, "unconfirmed")?,
        orders: rows::get(row, "orders")?,
        live_orders: rows::get(row, "live_orders")?,
        units_taken: rows::get(row, "units_taken")?,
        units_confirmed: rows::get(row, "units_confirmed")?,
        written_off: rows::get(row, "written_off")?,
        reserved_units: rows::get(row, "reserved_units")?,
        unconfirmed_units: rows::get(row, "unconfirmed_units")?,
        ordered_units: rows::get(row, "ordered_units")?,
        live_units: rows::get(row, "live_units")?,
        written_off_units: rows::get(row, "written_off_units")?,
    })
}

fn line_fault(row: &Row) -> Result<(String, LineFault), Error> {
    let fault = match rows::get(row, "fault")? {
        "line_counters" => LineFault::Counters,
        "line_forgotten" => LineFault::Forgotten,
        _ => LineFault::Draw,
    };
    Ok((rows::get(row, "voucher_id")?, fault))
}

fn drand_draw(row: &Row) -> Result<DrandDraw, Error> {
    Ok(DrandDraw {
        voucher: rows::get(row, "voucher_id")?,
        starts_at: rows::get(row, "starts_at")?,
        seed_source: rows::get(row, "seed_source")?,
        seed: rows::get(row, "seed")?,
        signature: rows::get(row, "signature")?,
    })
}

fn order_ref(row: &Row) -> Result<OrderRef, Error> {
    Ok(OrderRef {
        id: rows::order_id(row, "order_id")?,
        voucher: rows::get(row, "voucher_id")?,
        user: rows::get(row, "user_id")?,
    })
}
