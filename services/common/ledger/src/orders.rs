//! Reading orders, one by one or in pages.

use seckill_domain::{Order, OrderId, OrderStatus, UserId, VoucherId};
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    rows::{self, column},
    tx::{Params, TxSettings},
};

/// Which orders to list.
#[derive(Debug, Clone, Default)]
pub struct OrderFilter {
    pub user: Option<UserId>,
    pub voucher: Option<VoucherId>,
    pub status: Option<OrderStatus>,
}

impl Ledger {
    /// Those of the orders that exist.
    pub async fn orders(&self, ids: &[OrderId]) -> Result<Vec<Order>, Error> {
        let ids = column(ids, |id| id.0);
        rows::each(
            &self.read_to_tell(TxSettings::QUICK, queries::ORDERS_BY_IDS, &[&ids]).await?,
            rows::order,
        )
    }

    /// Orders that follow the order `after`, oldest first.
    pub async fn order_page(
        &self,
        filter: &OrderFilter,
        after: Option<OrderId>,
        limit: usize,
    ) -> Result<Vec<Order>, Error> {
        let (after, limit) = (after.map(|id| id.0).unwrap_or_default(), limit as i64);
        let name = filter.status.map(OrderStatus::as_str);
        let user = filter.user.as_ref().map(UserId::as_str);
        let voucher = filter.voucher.as_ref().map(VoucherId::as_str);
        // Each combination has a statement of its own, so that each can use its own index.
        let (query, params): (_, Params) = match (user, voucher, filter.status) {
            (Some(_), ..) => {
                (queries::ORDERS_PAGE_OF_USER, &[&after, &name, &limit, &user, &voucher])
            }
            (None, None, None) => (queries::ORDERS_PAGE, &[&after, &limit]),
            (None, None, Some(OrderStatus::Reserved)) => {
                (queries::ORDERS_PAGE_OF_RESERVED, &[&after, &limit])
            }
            (None, None, Some(_)) => (queries::ORDERS_PAGE_IN_STATUS, &[&after, &limit, &name]),
            (None, Some(_), None) => (queries::ORDERS_PAGE_OF_VOUCHER, &[&after, &limit, &voucher]),
            (None, Some(_), Some(OrderStatus::Reserved)) => {
                (queries::ORDERS_PAGE_OF_VOUCHER_RESERVED, &[&after, &limit, &voucher])
            }
            (None, Some(_), Some(_)) => {
                (queries::ORDERS_PAGE_OF_VOUCHER_IN_STATUS, &[&after, &limit, &voucher, &name])
            }
        };
        let found = self.read_to_tell(TxSettings::BROWSE, query, params).await?;
        rows::each(&found, rows::order)
    }
}
