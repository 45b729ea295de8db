//! The manual's recipes for staff work as they are written.

use crate::support::{Shop, read_repository};

#[tokio::test]
async fn the_recipes_print_what_they_say() {
    let shop = Shop::open().await;
    let page = read_repository("docs/staff.md");
    let script: String =
        page.split("```sh\n").skip(1).filter_map(|block| block.split("```").next()).collect();
    let promised: Vec<_> = script.lines().filter_map(|line| line.strip_prefix("#> ")).collect();
    assert!(promised.len() > 10);

    let run = shop.shell(&format!("export SECKILL_URL={}\n{script}", shop.api().url())).await;
    assert_eq!(run.expect_code(0).stdout.lines().collect::<Vec<_>>(), promised);
}
