//! The docs and the OpenAPI document say what the product does.

use crate::support::{ALLOW_LOOPBACK, Shop, examples_bin, read_repository, repository};

/// Runs the shell blocks of a page, and compares their output with its lines that start with `#>`.
async fn expect_walkthrough(page: &str) {
    let shop = Shop::migrated().await;
    shop.start_with("serve", &[ALLOW_LOOPBACK]).await;
    let page = read_repository(page);
    let script: String =
        page.split("```sh\n").skip(1).filter_map(|block| block.split("```").next()).collect();
    let promised: Vec<_> = script.lines().filter_map(|line| line.strip_prefix("#> ")).collect();
    assert!(promised.len() > 10);

    let setup = format!(
        "export SECKILL_URL={} EXAMPLES='{}' PATH='{}':$PATH; trap 'kill $(jobs -p) 2>/dev/null || true' EXIT",
        shop.api().url(),
        repository().join("docs/examples").display(),
        examples_bin().display()
    );
    let run = shop.shell(&format!("{setup}\n{script}")).await.expect_code(0);
    assert_eq!(run.stdout.lines().collect::<Vec<_>>(), promised);
}

#[tokio::test]
async fn the_guide_prints_what_it_says() {
    expect_walkthrough("docs/guide.md").await;
}

#[tokio::test]
async fn the_examples_of_selling_print_what_they_say() {
    expect_walkthrough("docs/selling.md").await;
}

#[tokio::test]
async fn the_examples_of_lines_print_what_they_say() {
    expect_walkthrough("docs/line.md").await;
}

#[tokio::test]
async fn the_examples_of_limits_print_what_they_say() {
    expect_walkthrough("docs/limits.md").await;
}

#[tokio::test]
async fn the_scripts_for_the_back_office_print_what_they_say() {
    expect_walkthrough("docs/back-office.md").await;
}

#[tokio::test]
async fn the_recipes_for_tills_and_books_print_what_they_say() {
    expect_walkthrough("docs/books.md").await;
}

#[tokio::test]
async fn the_served_reference_is_the_committed_one_and_needs_no_internet() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let served = api.get("/openapi.json").await.expect(200);
    let committed: serde_json::Value =
        serde_json::from_str(&read_repository("schema/openapi.json")).unwrap();
    assert!(served.body == committed, "save /openapi.json of `seckill dev` as schema/openapi.json");
    for code in
        served.body["components"]["schemas"]["Code"]["x-extensible-enum"].as_array().unwrap()
    {
        let code = format!("`{}`", code.as_str().unwrap());
        assert!(read_repository("docs/api.md").contains(&code), "docs/api.md lacks {code}");
    }

    let page = api.get("/docs").await.expect(200).text;
    assert!(!page.contains("://"));
    for file in ["docs/swagger-ui.css", "docs/swagger-ui-bundle.js"] {
        assert!(page.contains(file));
        api.get(&format!("/{file}")).await.expect(200);
    }
}

#[test]
fn every_link_in_the_docs_leads_to_a_file_and_its_heading() {
    let pages =
        std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let beside_docs = ["README.md", "README.zh-CN.md", "CHANGELOG.md"];
    let pages = pages.chain(beside_docs.map(|name| repository().join(name)));
    for page in
        pages.filter(|page| page.is_file() && page.extension().is_some_and(|end| end == "md"))
    {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            let has_heading =
                || anchors(&std::fs::read_to_string(&target).unwrap()).any(|it| it == anchor);
            assert!(anchor.is_empty() || has_heading(), "{}: {link}", page.display());
        }
    }
}

/// The names that GitHub gives to a page's headings.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    page.lines().filter(|line| line.starts_with("##")).map(|heading| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    })
}
