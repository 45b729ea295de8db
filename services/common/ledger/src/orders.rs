//! Reading orders, one by one or in pages.

use seckill_domain::{Order, OrderId, OrderStatus, UserId, VoucherId};
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    rows::{self, column},
    tx::TxSettings,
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
        let status = filter.status.map(OrderStatus::as_str);
        let voucher = filter.voucher.as_ref().map(VoucherId::as_str);
        let found = match (filter.user.as_ref().map(UserId::as_str), voucher) {
            (Some(user), _) => {
                let query = queries::ORDERS_PAGE_OF_USER;
                self.read_to_tell(
                    TxSettings::BROWSE,
                    query,
                    &[&after, &status, &limit, &user, &voucher],
                )
                .await?
            }
            (None, Some(voucher)) => {
                let query = queries::ORDERS_PAGE_OF_VOUCHER;
                self.read_to_tell(TxSettings::BROWSE, query, &[&after, &status, &limit, &voucher])
                    .await?
            }
            (None, None) => {
                self.read_to_tell(
                    TxSettings::BROWSE,
                    queries::ORDERS_PAGE,
                    &[&after, &status, &limit],
                )
                .await?
            }
        };
        rows::each(&found, rows::order)
    }
}
