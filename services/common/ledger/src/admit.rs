//! The api's gate: one transaction decides a whole batch of buyers, over any number of vouchers.
//!
//! The transaction that writes a reservation and its outbox row also takes the unit from the quota,
//! so no state of Redis can oversell, and an accepted purchase is on disk before it is answered.

use std::collections::BTreeMap;

use seckill_domain::{
    Buyer, OrderId, Purchase, Quota, Voucher, VoucherId,
    admission::{self, Changes, Decision, Request, Standing},
};
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    locks::{self, Lock},
    outbox,
    rows::{self, column},
    tx::{Params, Tx, TxSettings},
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

impl Ledger {
    /// Admits buyers in arrival order while their voucher is open and has a free unit. After
    /// [`Error::Locked`] nobody was decided, and the buyers of the other vouchers can go again at once.
    pub async fn admit(&self, buyers: &[Buyer]) -> Result<Admission, Error> {
        locks::without_waiting(|| self.try_admit(buyers)).await
    }

    async fn try_admit(&self, buyers: &[Buyer]) -> Result<Admission, Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        let ids = vouchers::distinct(buyers.iter().map(|buyer| &buyer.voucher));
        self.lock(&tx, Lock::Quota, &ids).await?;
        let (vouchers, standings) =
            tokio::try_join!(vouchers::by_ids(&tx, &ids), read_standings(&tx, buyers))?;

        let (purchases, changes) = decide(vouchers, buyers, &standings);
        tokio::try_join!(store(&tx, &changes), wake(&tx, &changes))?;
        // With the lock written, a commit is the barrier for an order that was only read.
        if purchases
            .iter()
            .any(|purchase| matches!(purchase, Purchase::Accepted(_) | Purchase::AlreadyOrdered(_)))
        {
            tx.commit().await?;
        } else {
            tx.commit_lazily().await?;
        }
        let quotas =
            column(&changes, |Changes { voucher, .. }| (voucher.id.clone(), voucher.quota()));
        Ok(Admission { purchases, quotas })
    }
}

/// One for each buyer, in their order.
async fn read_standings(tx: &Tx, buyers: &[Buyer]) -> Result<Vec<Standing>, Error> {
    let vouchers = column(buyers, |buyer| buyer.voucher.as_str());
    let users = column(buyers, |buyer| buyer.user.as_str());
    let mut standings = vec![Standing::default(); buyers.len()];
    for row in tx.query(queries::RESERVATIONS_STANDING, &[&vouchers, &users]).await? {
        let order = rows::get::<Option<_>>(&row, "order_id")?.map(OrderId);
        // The statement does not look for the block of a buyer who has an order.
        standings[rows::get::<i64>(&row, "position")? as usize - 1] =
            Standing { order, blocked: order.is_none() };
    }
    Ok(standings)
}

/// Applies the admission rule to each voucher's buyers, and puts the outcomes back in arrival order.
fn decide<'a>(
    mut vouchers: BTreeMap<VoucherId, Voucher>,
    buyers: &'a [Buyer],
    standings: &[Standing],
) -> (Vec<Purchase>, Vec<Changes<'a>>) {
    let mut purchases = vec![Purchase::NoSuchVoucher; buyers.len()];
    let mut all_changes = Vec::with_capacity(vouchers.len());
    let mut positions: Vec<usize> = (0..buyers.len()).collect();
    // The sort is stable, so each voucher's buyers stay in arrival order.
    positions.sort_by_key(|&position| &buyers[position].voucher);
    for positions in positions.chunk_by(|&a, &b| buyers[a].voucher == buyers[b].voucher) {
        let Some(voucher) = vouchers.remove(&buyers[positions[0]].voucher) else { continue };
        let requests = positions.iter().map(|&position| {
            let Buyer { user, trace, .. } = &buyers[position];
            Request { user, standing: standings[position], trace }
        });
        let Decision { outcomes, changes } = admission::admit(voucher, requests, OrderId::generate);
        for (&position, outcome) in positions.iter().zip(outcomes) {
            purchases[position] = outcome;
        }
        all_changes.push(changes);
    }
    (purchases, all_changes)
}

/// A sale wakes its voucher. So must a buyer who got nothing, for Redis to turn the next ones away.
async fn wake(tx: &Tx, changes: &[Changes<'_>]) -> Result<(), Error> {
    let unsold = changes.iter().filter(|changes| changes.reservations.is_empty());
    let ids: Vec<&str> = unsold.map(|changes| changes.voucher.id.as_str()).collect();
    if !ids.is_empty() {
        tx.execute(queries::QUOTA_WAKE, &[&ids]).await?;
    }
    Ok(())
}

async fn store(tx: &Tx, changes: &[Changes<'_>]) -> Result<(), Error> {
    let (mut reservations, mut events) = (Vec::new(), Vec::new());
    let (mut ids, mut units) = (Vec::new(), Vec::new());
    for changes in changes.iter().filter(|changes| !changes.reservations.is_empty()) {
        reservations.extend(&changes.reservations);
        events.extend(changes.events());
        ids.push(changes.voucher.id.as_str());
        units.push(changes.units());
    }
    if reservations.is_empty() {
        return Ok(());
    }

    let insert = async {
        let params: Params = &[
            &column(&reservations, |new| new.order.id.0),
            &column(&reservations, |new| new.order.voucher_id.as_str()),
            &column(&reservations, |new| new.order.user_id.as_str()),
            &column(&reservations, |new| new.seq),
            &column(&reservations, |new| new.order.created_at),
            &column(&reservations, |new| new.trace.is_sampled().then_some(&new.trace.parent)),
        ];
        tx.execute(queries::RESERVATIONS_INSERT, params).await
    };
    let take = async { tx.execute(queries::QUOTA_TAKE, &[&ids, &units]).await };
    // Independent statements, sent together to shorten the time under the lock.
    tokio::try_join!(insert, outbox::append(tx, &events), take)?;
    Ok(())
}
