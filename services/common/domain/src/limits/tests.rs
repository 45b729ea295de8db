//! Who counts as one person, and what one batch may give to them.

use jiff::Timestamp;

use super::*;
use crate::{
    Counters, History, Scopes, Source, Terms, TraceContext, Wish,
    admission::{self, Request, Standing},
};

fn voucher(id: &str, group: Option<&str>) -> Voucher {
    let (group, one_per) =
        (group.map(|id| id.parse().unwrap()), ["phone", "email"].map(Into::into));
    Voucher {
        id: id.parse().unwrap(),
        terms: Terms { total: 9, group, one_per: one_per.into(), ..Terms::default() },
        counters: Counters { available: 9, ..Counters::default() },
        line: Default::default(),
        created_at: Timestamp::UNIX_EPOCH,
        server_time: Timestamp::UNIX_EPOCH,
        history: History(1),
        shop: Default::default(),
    }
}

fn person(voucher: &Voucher, values: [&'static str; 2]) -> Person {
    let identity = Identity::new(move |_| values.map(|value| Some(value.into())).into());
    assert_eq!(format!("{identity:?}"), "Identity(hidden)");
    PersonKey::new("a key").recognise(voucher, &identity)
}

#[test]
fn a_value_has_one_hash_in_any_case_and_another_in_each_sale() {
    let (tea, values) = (voucher("tea", None), ["+49 151", "Οδός@shop.example"]);
    let known = person(&tea, values);
    assert_eq!(known, person(&tea, [" +49 151\n", "ΟΔΌΣ@SHOP.example\u{a0}"]));
    assert_ne!(known, person(&voucher("pie", None), values));
    assert_ne!(known, person(&voucher("pie", Some("tea")), values));
    let [small, large] = ["s", "l"].map(|id| person(&voucher(id, Some("shoe")), values));
    assert_eq!(small, large);

    let same = person(&tea, ["7", "7"]).hashes;
    assert_ne!(same[0], same[1], "one claim's value matches another claim's");
    let identity = Identity::new(move |_| values.map(|value| Some(value.into())).into());
    assert_ne!(known, PersonKey::new("another key").recognise(&tea, &identity));
    assert_eq!(person(&tea, ["+49", " "]).missing.unwrap(), "email");
}

#[test]
fn a_batch_sees_what_its_earlier_requests_have_taken() {
    let (mut limits, trace) = (Limits::default(), TraceContext::default());
    let mut buy = |id, user: &str, values| {
        let (voucher, user) = (voucher(id, Some("shoe")), user.parse().unwrap());
        let request = Request {
            user: &user,
            wish: Wish::default(),
            source: Source::Purchase,
            scopes: Scopes::NONE,
            person: &person(&voucher, values),
            standing: Standing::default(),
            trace: &trace,
        };
        let decision =
            admission::admit(voucher, [request].into_iter(), &mut limits, OrderId::generate);
        decision.outcomes[0].0.clone()
    };
    let Purchase::Accepted(first) = buy("small", "ann", ["1", "a"]) else { panic!("refused") };
    assert_eq!(buy("large", "ann", ["2", "b"]), Purchase::LimitReached(Some(first.id)));
    assert_eq!(buy("small", "bob", ["3", "a"]), Purchase::LimitReached(None));
    assert_eq!(buy("large", "bob", ["1", "c"]), Purchase::LimitReached(None));
    // None of those refusals has bound a value.
    assert!(matches!(buy("large", "cat", ["2", "c"]), Purchase::Accepted(_)));
    assert_eq!((limits.new_claims.len(), limits.new_bindings.len()), (2, 4));
}
