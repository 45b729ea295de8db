//! Reads domain values from rows, and lays values out as the array parameters of a batch.

use std::str::FromStr;

use jiff::Timestamp;
use seckill_domain::{
    Attempt, Counters, History, Order, OrderId, Price, ShopState, Voucher, Wish,
    line::{Entry, Line},
};
use seckill_schema::VERSION;
use tokio_postgres::{
    Row,
    types::{FromSql, Json, Type},
};

use crate::Error;

type Cause = Box<dyn std::error::Error + Sync + Send>;

/// The end of a search that has none.
pub(crate) const FAR_FUTURE: Timestamp = Timestamp::constant(200_000_000_000, 0);

pub(crate) fn get<'a, T: FromSql<'a>>(row: &'a Row, name: &str) -> Result<T, Error> {
    row.try_get(name).map_err(Error::Row)
}

struct Parsed<T>(T);

impl<'a, T: FromStr<Err: Into<Cause>>> FromSql<'a> for Parsed<T> {
    fn from_sql(ty: &Type, raw: &'a [u8]) -> Result<Self, Cause> {
        <&str>::from_sql(ty, raw)?.parse().map(Self).map_err(Into::into)
    }

    fn accepts(ty: &Type) -> bool {
        <&str>::accepts(ty)
    }
}

/// Reads a text column as a checked id, or as any other value that has a name.
pub(crate) fn id<T: FromStr<Err: Into<Cause>>>(row: &Row, name: &str) -> Result<T, Error> {
    get::<Parsed<T>>(row, name).map(|parsed| parsed.0)
}

pub(crate) fn id_or_null<T: FromStr<Err: Into<Cause>>>(
    row: &Row,
    name: &str,
) -> Result<Option<T>, Error> {
    Ok(get::<Option<Parsed<T>>>(row, name)?.map(|parsed| parsed.0))
}

pub(crate) fn order_id(row: &Row, name: &str) -> Result<OrderId, Error> {
    get(row, name).map(OrderId)
}

/// Which item of the array parameters the row is about. Its column `position` counts from 1.
pub(crate) fn index(row: &Row) -> Result<usize, Error> {
    get::<i64>(row, "position").map(|position| position as usize - 1)
}

/// Reads every row with `read`.
pub(crate) fn each<T, C: FromIterator<T>>(
    rows: &[Row],
    read: impl Fn(&Row) -> Result<T, Error>,
) -> Result<C, Error> {
    rows.iter().map(read).collect()
}

/// The one row of a statement that always returns one.
pub(crate) fn only(rows: &[Row]) -> Result<&Row, Error> {
    rows.first().ok_or(Error::Inconsistent("a row is missing"))
}

/// One field of every item, as an array parameter.
pub(crate) fn column<'a, T, F>(items: &'a [T], field: impl FnMut(&'a T) -> F) -> Vec<F> {
    items.iter().map(field).collect()
}

/// The schema's version is part of it, so that Redis's copies are rebuilt after an upgrade.
pub(crate) fn history(row: &Row) -> Result<History, Error> {
    get(row, "history").map(|id| History(with_version(id)))
}

/// Turns a `history_id()` into the number of a [`History`], and back.
pub(crate) fn with_version(history: i64) -> i64 {
    history ^ i64::from(VERSION)
}

pub(crate) fn price(row: &Row, amount: &str, currency: &str) -> Result<Option<Price>, Error> {
    let amount: Option<i64> = get(row, amount)?;
    Ok(amount.zip(id_or_null(row, currency)?).map(|(amount, currency)| Price { amount, currency }))
}

pub(crate) fn attempt(row: &Row) -> Result<Attempt, Error> {
    Ok(Attempt {
        order: order_id(row, "order_id")?,
        number: get(row, "attempt")?,
        rebuys: get(row, "rebuys")?,
    })
}

pub(crate) fn entry(row: &Row) -> Result<Entry, Error> {
    let order = |name| Ok::<_, Error>(get::<Option<_>>(row, name)?.map(OrderId));
    Ok(Entry {
        voucher_id: id(row, "voucher_id")?,
        user_id: id(row, "user_id")?,
        wish: Wish { quantity: get(row, "quantity")?, replaces: order("replaces")? },
        status: id(row, "status")?,
        ticket: get(row, "ticket")?,
        rank: get(row, "rank")?,
        place: get(row, "place")?,
        order_id: order("order_id")?,
        created_at: get(row, "created_at")?,
        version: get(row, "version")?,
    })
}

pub(crate) fn voucher(row: &Row) -> Result<Voucher, Error> {
    let taken = get(row, "taken")?;
    let [is_halted, halts_tills, awaits_check] = get::<Vec<bool>>(row, "shop")?[..] else {
        return Err(Error::Inconsistent("the shop has no state"));
    };
    Ok(Voucher {
        id: id(row, "id")?,
        terms: get::<Json<_>>(row, "terms")?.0,
        counters: Counters {
            version: get(row, "version")?,
            revision: get(row, "revision")?,
            available: get(row, "free")?,
            taken,
            units_taken: taken + get::<i64>(row, "extra_units")?,
            written_off: get(row, "written_off")?,
            erasures: get(row, "erasures")?,
            owes_back_in_stock: get(row, "owes_back_in_stock")?,
            cancelled_at: get(row, "cancelled_at")?,
        },
        line: Line {
            stage: id(row, "draw_stage")?,
            waiting: get::<Vec<i64>>(row, "waiting")?.into(),
            tickets: get(row, "tickets")?,
            arrivals: get(row, "arrivals")?,
            placed: get(row, "placed")?,
        },
        created_at: get(row, "created_at")?,
        server_time: get(row, "now")?,
        history: history(row)?,
        shop: ShopState { is_halted, halts_tills, awaits_check },
    })
}

pub(crate) fn order(row: &Row) -> Result<Order, Error> {
    Ok(Order {
        status: id(row, "status")?,
        version: get(row, "version")?,
        updated_at: get(row, "updated_at")?,
        confirmed_at: get(row, "confirmed_at")?,
        pay_by: get(row, "pay_by")?,
        paid_at: get(row, "paid_at")?,
        payment_reference: get(row, "payment_reference")?,
        redeemed: get(row, "redeemed")?,
        refunded: get(row, "refunded")?,
        refunded_at: get(row, "refunded_at")?,
        written_off: get(row, "written_off")?,
        ..as_reserved(row, order_id(row, "id")?)?
    })
}

/// A row of `reservations`, as the order that it was when accepted.
pub(crate) fn reservation(row: &Row) -> Result<Order, Error> {
    as_reserved(row, order_id(row, "order_id")?)
}

fn as_reserved(row: &Row, order: OrderId) -> Result<Order, Error> {
    Ok(Order {
        quantity: get(row, "quantity")?,
        price: price(row, "price_amount", "price_currency")?,
        source: id(row, "source")?,
        test: get(row, "test")?,
        ..Order::reserved(
            order,
            id(row, "voucher_id")?,
            id(row, "user_id")?,
            get(row, "created_at")?,
        )
    })
}
