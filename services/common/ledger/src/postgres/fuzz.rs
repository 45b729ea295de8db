//! Mutated connection strings. Nothing is connected to.

use seckill_fuzz::texts;

use super::conninfo::parse;

#[test]
fn the_options_read_back_and_a_refusal_has_no_piece_of_the_password() {
    let samples = [
        "postgres://me:hunter2%40@a,[::1]:6/shop?sslmode=require&user=me@b",
        r"host=db password='hunter2 \'x' sslmode = verify-full client_encoding=UTF8",
    ];
    texts(&samples, |text| {
        let options = match parse(text) {
            Ok(options) => options,
            Err(refusal) => {
                assert!(!refusal.to_string().contains("hunter"));
                return false;
            }
        };
        let quoted = |(key, value): (_, &String)| {
            format!("{key}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"))
        };
        assert_eq!(parse(&options.iter().map(quoted).collect::<String>()).unwrap(), options);
        true
    });
}
