//! The style sheet, the scripts and the icon, which are inside the binary.

use std::sync::LazyLock;

use axum::{Router, http::header, response::IntoResponse, routing::get};
use sha2::{Digest, Sha256};

use crate::{
    trouble::Trouble,
    visit::{Id, Outcome, Visit},
};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 4] = [
    ("console.css", "text/css; charset=utf-8", include_str!("../../assets/console.css")),
    ("console.js", SCRIPT, include_str!("../../assets/console.js")),
    ("scanner.js", SCRIPT, include_str!("../../assets/scanner.js")),
    ("icon.svg", "image/svg+xml", include_str!("../../assets/icon.svg")),
];

pub(super) fn routes() -> Router {
    Router::new().route("/assets/{id}", get(serve))
}

/// It changes with any of the files, so a browser can keep them for good.
pub(crate) fn version() -> &'static str {
    static VERSION: LazyLock<String> =
        LazyLock::new(|| hex::encode(&Sha256::digest(FILES.map(|(.., text)| text).concat())[..6]));
    &VERSION
}

async fn serve(visit: Visit, Id(name): Id<String>) -> Outcome {
    let (_, kind, text) = FILES.into_iter().find(|file| file.0 == name).ok_or(Trouble::NotFound)?;
    // During an upgrade, a page of one release may ask a console of the other.
    let is_own = visit.query.get("v") == version();
    let caching = if is_own { "public, max-age=31536000, immutable" } else { "no-store" };
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, caching)], text).into_response())
}
