//! The checker can fail: each way to spoil a small sound history is reported under its promise.

mod books;
mod groups;
mod hooks;
mod line;
mod outages;
mod persons;
mod rebuys;
mod single_units;
mod stops;
mod tills;

use jiff::Timestamp;

use crate::check::{self, published::event_of};
use crate::history::{Click, Delivery, History, Order, Said, Told, Voucher, Way, Wish, Word};

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn units(quantity: i64) -> Wish {
    Wish { quantity, ..Wish::ONE }
}

fn click(user: &str, second: i64, told: Told) -> Click {
    let (voucher, user, said) = ("tea".into(), user.into(), Said::default());
    Click { voucher, user, wish: Wish::ONE, sent: at(second), answered: at(second), told, said }
}

fn event(key: &str, change: &str, version: usize) -> Delivery {
    let event_id = format!("{key}{version}");
    Delivery { event_id, key: key.into(), change: change.into(), version, content: 0, word: None }
}

fn word(way: Way, order: &str, user: &str, status: &str) -> Word {
    let [order, voucher, user] = [order, "tea", user].map(String::from);
    let heard = (way != Way::Event).then(|| at(2));
    Word { way, order, voucher, user, said: Said::status(status), heard }
}

fn order(id: &str, user: &str, life: &[(&str, i64)]) -> Order {
    Order {
        id: id.into(),
        voucher: "tea".into(),
        user: user.into(),
        wish: Wish::ONE,
        pay_by: None,
        code: None,
        replaced_codes: Vec::new(),
        journal: Vec::new(),
        notes: Vec::new(),
        life: life.iter().map(|(change, second)| ((*change).into(), at(*second))).collect(),
    }
}

/// The request and the answer that go with the order.
fn win(order: &Order, price: Option<i64>) -> Click {
    let won = click(&order.user, order.life[0].1.as_second(), Told::Won(order.id.clone()));
    let total_price = price.map(|price| price * order.wish.quantity);
    Click { wish: order.wish.clone(), said: Said { total_price, ..Said::default() }, ..won }
}

fn tea(history: &mut History) -> &mut Voucher {
    history.vouchers.get_mut("tea").unwrap()
}

/// Adds the events of the orders, and those of a voucher that sells out twice.
fn published(mut history: History) -> History {
    for order in &history.orders {
        let events =
            (1..).zip(&order.life).map(|(version, it)| event(&order.id, event_of(&it.0), version));
        history.order_events.extend(events);
    }
    let stock = (1..).zip(["created", "sold_out", "back_in_stock", "sold_out"]);
    history.voucher_events = stock.map(|(version, change)| event("tea", change, version)).collect();
    history
}

/// The numbers of the promises that are broken once `spoil` has run.
fn broken_in(mut history: History, spoil: impl FnOnce(&mut History)) -> Vec<usize> {
    spoil(&mut history);
    let broken = check::all(&history).into_iter().filter(|verdict| !verdict.broken.is_empty());
    broken.map(|verdict| verdict.number).collect()
}
