//! Reading orders, one by one or in pages.

use seckill_domain::{Order, OrderId, OrderStatus, UserId, VoucherId};
use seckill_schema::queries;

use crate::{
    Error, Ledger, OrderSearch,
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
        let search = OrderSearch { filter: filter.clone(), ..OrderSearch::default() };
        self.search_orders(&search, after, limit).await
    }
}
