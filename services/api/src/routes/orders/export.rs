//! Orders as CSV. Columns keep their places, and new ones follow.

use jiff::Timestamp;
use seckill_domain::{
    Order, OrderId,
    spreadsheet::{as_text, cell},
};
use seckill_ledger::OrderSearch;

use crate::{
    App,
    routes::spreadsheet::{Rows, Table},
};

pub(super) struct Orders {
    /// With none, the list is empty.
    pub search: Option<OrderSearch>,
    pub is_for_buyer: bool,
}

impl Table for Orders {
    type Row = Order;
    type Cursor = OrderId;

    const HEADER: &str = "id,voucher_id,user_id,status,version,created_at,updated_at,confirmed_at,pay_by,paid_at,\
                          payment_reference,quantity,price,total_price,currency,redeemed,source,test,refunded,refunded_at";

    fn is_large(&self) -> bool {
        self.search.as_ref().is_some_and(|search| search.user.is_none())
    }

    async fn page(
        &self,
        app: &App,
        after: Option<OrderId>,
        limit: usize,
    ) -> Result<Rows<Self>, seckill_ledger::Error> {
        let Some(search) = &self.search else { return Ok(Vec::new()) };
        let ledger = if self.is_for_buyer { &app.for_buyers } else { &app.ledger };
        let orders = ledger.search_orders(search, after, limit).await?;
        Ok(orders.into_iter().map(|order| (order.id, order)).collect())
    }

    fn cells(order: &Order) -> Vec<String> {
        let time: fn(Option<Timestamp>) -> String = cell;
        vec![
            order.id.to_string(),
            as_text(order.voucher_id.as_str()),
            as_text(order.user_id.as_str()),
            order.status.as_str().into(),
            order.version.to_string(),
            order.created_at.to_string(),
            order.updated_at.to_string(),
            time(order.confirmed_at),
            time(order.pay_by),
            time(order.paid_at),
            as_text(order.payment_reference.as_deref().unwrap_or_default()),
            order.quantity.to_string(),
            cell(order.price.map(|price| price.in_major_units())),
            cell(order.total_price().map(|price| price.in_major_units())),
            cell(order.price.map(|price| price.currency)),
            order.redeemed.to_string(),
            order.source.as_str().into(),
            order.test.to_string(),
            order.refunded.to_string(),
            time(order.refunded_at),
        ]
    }
}
