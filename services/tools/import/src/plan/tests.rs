use serde_json::json;

use super::*;

/// A shop whose one voucher has sold 30 units.
fn shop() -> HashMap<String, Stored> {
    let voucher = json!({
        "id": "tea", "name": "Tea", "total": 100, "available": 70, "state": "open",
        "paused": false, "listed": true, "max_quantity": 1, "max_rebuys": 0,
        "starts_at": "2026-01-01T00:00:00Z", "ends_at": "2036-01-01T00:00:00Z",
        "price": { "amount": 1990, "currency": "CNY" },
        "members": { "scope": "club:gold", "until": "2026-01-02T00:00:00Z" },
        "metadata": { "sku": "T-1", "code": "00417" },
    });
    HashMap::from([("tea".into(), Stored { voucher, etag: "\"1\"".into(), history: Vec::new() })])
}

/// The bodies to send, and the notes.
fn plan(csv: &str) -> Result<(Vec<Value>, Vec<String>), Vec<String>> {
    let (sheet, stored) = (Sheet::parse(csv.as_bytes(), None).unwrap(), shop());
    match Plan::new(&sheet, &stored, None) {
        Ok(plan) => Ok((plan.steps.iter().map(Step::body).collect(), plan.notes)),
        Err(faults) => Err(faults.iter().map(ToString::to_string).collect()),
    }
}

fn bodies(csv: &str) -> Vec<Value> {
    plan(csv).unwrap().0
}

fn places(csv: &str) -> Vec<String> {
    plan(csv).unwrap_err().iter().map(|fault| fault.split(':').next().unwrap().into()).collect()
}

#[test]
fn a_new_voucher_gets_only_the_cells_that_are_filled() {
    let csv = "id,name,total,price,currency,ends_at,metadata.a.b\ncake,Cake,5,,,(none),x";
    let cake = json!({ "id": "cake", "name": "Cake", "total": 5, "ends_at": null, "metadata": { "a.b": "x" } });
    assert_eq!(bodies(csv), [cake]);
}

#[test]
fn the_same_values_in_other_words_change_nothing() {
    let csv = "id,total,price,currency,starts_at\ntea,100.0,19.9,cny,2026-01-01 08:00+08:00";
    assert_eq!(plan(csv), Ok((vec![], vec![])));
}

#[test]
fn the_other_cells_of_a_file_do_not_decide_between_two_readings() {
    for (csv, readings) in [
        ("id,total,price\ntea,\"5,000\",25.50", "could mean 5000 or 5,"),
        ("id;total;price\ntea;5.000;25,50", "could mean 5000 or 5,"),
        ("id,price,currency\ntea,1.250,KWD", "could mean 1250 or 1.25,"),
    ] {
        let faults = plan(csv).unwrap_err();
        assert!(faults.len() == 1 && faults[0].contains(readings), "{faults:?}");
    }
}

#[test]
fn an_empty_cell_keeps_the_stored_value_and_says_so() {
    let (bodies, notes) = plan("id,name,total,ends_at,price\ntea,,120,,").unwrap();
    assert_eq!(bodies, [json!({ "total": 120 })]);
    assert!(notes[0].contains("2 empty cells, first in row 2, column price"), "{notes:?}");
}

#[test]
fn a_group_has_one_spelling() {
    let csv = "id,name,total,group\na,A,1,shoe\nb,B,1,Shoe\nc,C,1,shoe";
    assert_eq!(places(csv), ["row 3, column group"]);
}

#[test]
fn none_clears_a_field() {
    let csv = "id,price,currency,members.scope,metadata.sku\ntea,(none),(none),(none),(none)";
    let patch = json!({ "price": null, "members": null, "metadata": { "sku": null } });
    assert_eq!(bodies(csv), [patch]);
}

#[test]
fn half_of_a_field_is_completed_from_the_stored_voucher() {
    let patch = json!({
        "price": { "amount": 2500, "currency": "CNY" },
        "members": { "scope": "club:silver", "until": "2026-01-02T00:00:00Z" },
    });
    assert_eq!(bodies("id,price,members.scope\ntea,25,club:silver"), [patch]);
    assert_eq!(places("id,currency\ntea,JPY"), ["row 2, column price"]);
}

#[test]
fn a_sale_under_way_is_not_paused_by_its_file() {
    let (bodies, notes) = plan("id,name,paused\ntea,Green tea,TRUE").unwrap();
    assert_eq!(bodies, [json!({ "name": "Green tea" })]);
    assert!(notes[0].starts_with("row 2: paused stays false"), "{notes:?}");
}

#[test]
fn leading_zeros_that_a_spreadsheet_dropped_stay() {
    let (bodies, notes) = plan("id,metadata.code\ntea,417").unwrap();
    assert!(bodies.is_empty() && notes[0].contains("stays \"00417\""), "{notes:?}");
}

#[test]
fn a_row_is_checked_against_the_stored_voucher() {
    let csv = "id,total,ends_at\ntea,29,2025-01-01T00:00Z";
    assert_eq!(places(csv), ["row 2, column total", "row 2, column ends_at"]);
    assert_eq!(bodies("id,total\ntea,30"), [json!({ "total": 30 })]);
    let csv = "id,starts_at,ends_at\ntea,soon,2025-01-01T00:00Z";
    assert_eq!(places(csv), ["row 2, column starts_at"]);
}

#[test]
fn the_apis_limits_are_reported_in_its_words() {
    let cause = "is refused: expected a whole number from 0 to 100, in plain digits";
    let expected = format!("row 2, column max_rebuys: \"101\" {cause}");
    assert_eq!(plan("id,max_rebuys\ntea,101"), Err(vec![expected]));

    // With the two keys that are stored, these are one too many.
    let keys: String = (0..49).map(|key| format!(",metadata.{key}")).collect();
    assert_eq!(places(&format!("id{keys}\ntea{}", ",x".repeat(49))), ["row 2, column metadata"]);
}

#[test]
fn every_bad_cell_is_named_once() {
    let csv = "id,name,total,price,currency,max_quantity,members.until\n\
               a b,A,many,5,yuan,101,\n\
               cake,,5,5,,,2030-01-01T00:00Z\n\
               cake,Cake,5,,,,\n\
               ,,10,,,,\n\
               pie,Pie, with cream,5,,,,1\n\
               bun,Bun,5";
    let expected = [
        "row 2, column id",
        "row 2, column total",
        "row 2, column currency",
        "row 2, column max_quantity",
        "row 3, column price",
        "row 3, column name",
        "row 3, column members.scope",
        "row 4, column id",
        "row 5, column id",
        "row 6",
        "row 7",
    ];
    assert_eq!(places(csv), expected);
}
