//! The orders' codes. One is made when it is first asked for, so it costs a sale nothing.

use std::collections::{BTreeMap, HashMap};

use seckill_domain::{OrderId, redemption::Code};
use seckill_schema::queries;
use tokio_postgres::Row;

use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
};

/// The order that a code was given to.
#[derive(Debug, Clone, Copy)]
pub struct CodeHolder {
    pub order: OrderId,
    /// The order has another code now.
    pub is_replaced: bool,
}

impl Ledger {
    /// The codes of distinct orders that may have one.
    pub async fn codes(&self, orders: &[OrderId]) -> Result<HashMap<OrderId, Code>, Error> {
        let ids = column(orders, |order| order.0);
        let found = self.read_to_tell(TxSettings::QUICK, queries::CODES_OF_ORDERS, &[&ids]).await?;
        let mut codes: HashMap<OrderId, Code> = rows::each(&found, of_order)?;
        let missing: Vec<_> =
            ids.into_iter().filter(|id| !codes.contains_key(&OrderId(*id))).collect();
        if !missing.is_empty() {
            let new = column(&missing, |_| Code::generate());
            let made =
                self.write(queries::CODES_MAKE, &[&missing, &column(&new, Code::expose)]).await?;
            codes.extend(rows::each::<_, Vec<_>>(&made, of_order)?);
        }
        Ok(codes)
    }

    /// Those of the codes that exist.
    pub async fn code_holders(&self, codes: &[Code]) -> Result<HashMap<Code, CodeHolder>, Error> {
        let codes = column(codes, Code::expose);
        rows::each(&self.read(TxSettings::QUICK, queries::CODES_FIND, &[&codes]).await?, |row| {
            let (order, code) = of_order(row)?;
            Ok((code, CodeHolder { order, is_replaced: rows::get(row, "is_replaced")? }))
        })
    }
}

pub(super) async fn of_orders(
    tx: &Tx,
    orders: &[OrderId],
) -> Result<HashMap<OrderId, Code>, Error> {
    if orders.is_empty() {
        return Ok(HashMap::new());
    }
    let ids = column(orders, |order| order.0);
    rows::each(&tx.query(queries::CODES_OF_ORDERS, &[&ids]).await?, of_order)
}

pub(super) async fn replace(tx: &Tx, codes: &BTreeMap<OrderId, &Code>) -> Result<(), Error> {
    if codes.is_empty() {
        return Ok(());
    }
    let (ids, codes): (Vec<_>, Vec<_>) =
        codes.iter().map(|(id, code)| (id.0, code.expose())).unzip();
    let params: Params = &[&ids, &codes];
    tx.execute(queries::CODES_REPLACE, params).await.map(drop)
}

fn of_order(row: &Row) -> Result<(OrderId, Code), Error> {
    let code = Code::read(rows::get(row, "code")?);
    let code = code.ok_or(Error::Inconsistent("a stored code is malformed"))?;
    Ok((rows::order_id(row, "order_id")?, code))
}
