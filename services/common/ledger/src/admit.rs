//! The api's gate: one transaction decides a whole batch of buyers, over any number of vouchers.
//!
//! The transaction that writes a reservation and its outbox row also takes the unit from the quota,
//! so no state of Redis can oversell, and an accepted purchase is on disk before it is answered.

use std::collections::{BTreeMap, HashMap, HashSet};

use seckill_domain::{
    Buyer, Event, Order, OrderId, Purchase, Quota, TraceContext, UserId, Voucher, VoucherId,
};
use seckill_schema::queries;

use crate::{
    Error, Ledger, outbox,
    rows::{self, column},
    tx::{Pace, Params, Tx},
    vouchers,
};

/// What one batch came to.
#[derive(Debug)]
pub struct Admission {
    /// One for each buyer, in their order.
    pub purchases: Vec<Purchase>,
    /// The quota of each voucher of the batch, as committed.
    pub quotas: Vec<(VoucherId, Quota)>,
}

/// What Postgres already knows about the buyers of a batch.
#[derive(Default)]
struct Standing<'a> {
    orders: HashMap<(&'a VoucherId, &'a UserId), OrderId>,
    blocked: HashSet<&'a UserId>,
}

struct Reservation<'a> {
    order: Order,
    seq: i64,
    trace: &'a TraceContext,
}

impl Ledger {
    /// Admits buyers in arrival order while their voucher is open and has a free unit.
    pub async fn admit(&self, buyers: &[Buyer]) -> Result<Admission, Error> {
        let tx = self.begin(Pace::QUICK).await?;
        let ids = vouchers::distinct(buyers.iter().map(|buyer| &buyer.voucher));
        tx.execute(queries::QUOTA_LOCK, &[&ids]).await?;
        let (mut vouchers, mut standing) =
            tokio::try_join!(vouchers::by_ids(&tx, &ids), read_standing(&tx, buyers))?;

        let mut reservations = Vec::with_capacity(buyers.len());
        let purchases = buyers
            .iter()
            .map(|buyer| decide(buyer, &mut vouchers, &mut standing, &mut reservations));
        let purchases = purchases.collect();

        if reservations.is_empty() {
            tx.rollback().await?;
        } else {
            store(&tx, &reservations, &mut vouchers).await?;
            tx.commit().await?;
        }
        let quotas = vouchers.into_iter().map(|(id, voucher)| (id, voucher.quota())).collect();
        Ok(Admission { purchases, quotas })
    }
}

async fn read_standing<'a>(tx: &Tx, buyers: &'a [Buyer]) -> Result<Standing<'a>, Error> {
    let vouchers = column(buyers, |buyer| buyer.voucher.as_str());
    let users = column(buyers, |buyer| buyer.user.as_str());
    let mut standing = Standing::default();
    standing.orders.reserve(buyers.len());
    for row in tx.query(queries::RESERVATIONS_STANDING, &[&vouchers, &users]).await? {
        let buyer = &buyers[rows::get::<i64>(&row, "position")? as usize - 1];
        if let Some(order) = rows::get(&row, "order_id")? {
            standing.orders.insert((&buyer.voucher, &buyer.user), OrderId(order));
        } else {
            standing.blocked.insert(&buyer.user);
        }
    }
    Ok(standing)
}

fn decide<'a>(
    buyer: &'a Buyer,
    vouchers: &mut BTreeMap<VoucherId, Voucher>,
    standing: &mut Standing<'a>,
    reservations: &mut Vec<Reservation<'a>>,
) -> Purchase {
    let Some(voucher) = vouchers.get_mut(&buyer.voucher) else { return Purchase::NoSuchVoucher };
    let key = (&buyer.voucher, &buyer.user);
    if let Some(order) = standing.orders.get(&key) {
        return Purchase::AlreadyOrdered(*order);
    }
    if let Some(refusal) = voucher.quota().refusal(voucher.server_time) {
        return Purchase::Refused(refusal);
    }
    if standing.blocked.contains(&buyer.user) {
        return Purchase::Blocked;
    }
    voucher.available -= 1;
    voucher.taken += 1;
    let (id, now) = (OrderId::generate(), voucher.server_time);
    let order = Order::reserved(id, voucher.id.clone(), buyer.user.clone(), now);
    standing.orders.insert(key, id);
    reservations.push(Reservation {
        order: order.clone(),
        seq: voucher.taken,
        trace: &buyer.trace,
    });
    Purchase::Accepted(Box::new(order))
}

async fn store(
    tx: &Tx,
    reservations: &[Reservation<'_>],
    vouchers: &mut BTreeMap<VoucherId, Voucher>,
) -> Result<(), Error> {
    let mut events = column(reservations, |new| Event::of_order(&new.order, new.trace.clone()));
    let mut sales: HashMap<&VoucherId, (i64, &TraceContext)> = HashMap::new();
    for new in reservations {
        let sale = sales.entry(&new.order.voucher_id).or_insert((0, new.trace));
        *sale = (sale.0 + 1, new.trace);
    }
    let (mut ids, mut units) = (Vec::new(), Vec::new());
    for voucher in vouchers.values_mut() {
        let Some((id, &(sold, last_buyer))) = sales.get_key_value(&voucher.id) else { continue };
        voucher.version += 1;
        *voucher = voucher.clone().at(voucher.server_time);
        events.extend(Event::of_stock(voucher.available + sold, voucher, last_buyer));
        ids.push(id.as_str());
        units.push(sold);
    }

    let insert = async {
        let params: Params = &[
            &column(reservations, |new| new.order.id.0),
            &column(reservations, |new| new.order.voucher_id.as_str()),
            &column(reservations, |new| new.order.user_id.as_str()),
            &column(reservations, |new| new.seq),
            &column(reservations, |new| new.order.created_at),
            &column(reservations, |new| new.trace.is_sampled().then_some(&new.trace.parent)),
        ];
        tx.execute(queries::RESERVATIONS_INSERT, params).await
    };
    let take = async { tx.execute(queries::QUOTA_TAKE, &[&ids, &units]).await };
    // Independent statements, sent together to shorten the time under the lock.
    tokio::try_join!(insert, outbox::append(tx, &events), take)?;
    Ok(())
}
