//! Reads orders by id, or finds a page of them. Each kind of search has a statement of its own, so that it can use its own
//! index and read about a page.

use jiff::Timestamp;
use seckill_domain::{Order, OrderId, OrderStatus, UserId, VoucherId};
use seckill_schema::queries;
use uuid::Uuid;

use super::{
    reserved,
    shortlist::{Place, Shortlist, place, sort},
};
use crate::{
    Error, Ledger,
    postgres::{
        barrier::Unproven,
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
};

/// Which orders to list, and in what order.
#[derive(Debug, Clone, Default)]
pub struct OrderSearch {
    pub user: Option<UserId>,
    pub voucher: Option<VoucherId>,
    pub status: Option<OrderStatus>,
    pub payment_reference: Option<String>,
    pub created_from: Option<Timestamp>,
    pub created_before: Option<Timestamp>,
    pub newest_first: bool,
}

impl Ledger {
    /// Those of the orders that exist.
    pub async fn orders(&self, ids: &[OrderId]) -> Result<Vec<Order>, Error> {
        let ids = column(ids, |id| id.0);
        let found = self.read_to_tell(TxSettings::QUICK, queries::ORDERS_BY_IDS, &[&ids]).await?;
        rows::each(&found, rows::order)
    }

    /// Up to `limit` orders that follow the order `after`.
    pub async fn search_orders(
        &self,
        search: &OrderSearch,
        after: Option<OrderId>,
        limit: usize,
    ) -> Result<Vec<Order>, Error> {
        let tx = self.begin(TxSettings::SNAPSHOT).await?;
        let (found, is_sorted) = match in_stored_order(&tx, search, after, limit as i64).await? {
            Some(found) => (found, true),
            None => {
                let ids = find(&tx, search, after, limit).await?;
                (Unproven::read(&tx, queries::ORDERS_BY_IDS, &[&ids]).await?, false)
            }
        };
        tx.rollback().await?;
        let mut orders: Vec<Order> = rows::each(&found.prove(self).await?, rows::order)?;
        if !is_sorted {
            sort(&mut orders, search.newest_first, |order| (order.created_at, order.id.0));
        }
        Ok(orders)
    }
}

/// A voucher's whole list walks `reservations`, which is quicker than merging the statuses.
async fn in_stored_order(
    tx: &Tx,
    search: &OrderSearch,
    after: Option<OrderId>,
    limit: i64,
) -> Result<Option<Unproven>, Error> {
    let OrderSearch {
        user: None,
        voucher: Some(voucher),
        status: None,
        payment_reference: None,
        created_from: None,
        created_before: None,
        newest_first: false,
    } = search
    else {
        return Ok(None);
    };
    let params: Params = &[&after.map(|id| id.0).unwrap_or_default(), &limit, &voucher.as_str()];
    Unproven::read(tx, queries::ORDERS_PAGE_OF_VOUCHER, params).await.map(Some)
}

async fn find(
    tx: &Tx,
    search: &OrderSearch,
    after: Option<OrderId>,
    limit: usize,
) -> Result<Vec<Uuid>, Error> {
    let OrderSearch { payment_reference, newest_first, .. } = search;
    let (low, high) = bounds(tx, search, after).await?;
    let statuses = search.status.map_or(OrderStatus::ALL.to_vec(), |status| vec![status]);
    let names = column(&statuses, |status| status.as_str());
    let voucher = search.voucher.as_ref().map(VoucherId::as_str);
    let user = search.user.as_ref().map(UserId::as_str);
    let most = limit as i64;
    let all: Params = &[
        &low.0,
        &low.1,
        &high.0,
        &high.1,
        newest_first,
        &most,
        &names,
        &voucher,
        payment_reference,
        &user,
    ];

    let (query, params) = match (user, payment_reference, voucher) {
        (Some(_), ..) => (queries::ORDERS_SEARCH_BY_USER, all),
        (None, Some(_), _) => (queries::ORDERS_SEARCH_BY_PAYMENT, &all[..9]),
        (None, None, Some(_)) => (queries::ORDERS_SEARCH_BY_VOUCHER, &all[..8]),
        (None, None, None) => (queries::ORDERS_SEARCH_BY_STATUS, &all[..7]),
    };
    let mut page = Shortlist { low, high, newest_first: *newest_first, limit, places: Vec::new() };
    page.offer(rows::each(&tx.query(query, params).await?, place)?);
    if user.is_none() && payment_reference.is_none() && statuses.contains(&OrderStatus::Reserved) {
        reserved::offer(tx, voucher, &mut page).await?;
    }
    Ok(page.places.into_iter().map(|(_, id)| id).collect())
}

/// The places that the page lies strictly between.
async fn bounds(
    tx: &Tx,
    search: &OrderSearch,
    after: Option<OrderId>,
) -> Result<(Place, Place), Error> {
    let low = (search.created_from.unwrap_or(Timestamp::UNIX_EPOCH), Uuid::nil());
    let high = (search.created_before.unwrap_or(rows::FAR_FUTURE), Uuid::nil());
    let Some(OrderId(id)) = after else { return Ok((low, high)) };
    let found = tx.query(queries::RESERVATIONS_BY_IDS, &[&&[id][..]]).await?;
    let created_at = match found.first() {
        Some(row) => rows::get(row, "created_at")?,
        // No order has this id, but an id tells its time.
        None => OrderId(id).time().unwrap_or(rows::FAR_FUTURE),
    };
    Ok(match search.newest_first {
        true => (low, high.min((created_at, id))),
        false => (low.max((created_at, id)), high),
    })
}
