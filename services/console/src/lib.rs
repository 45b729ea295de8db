//! The console: pages for staff, for tills, and for anyone who checks a draw.
//!
//! It is a client of the REST api and nothing more. It stores nothing, and it calls with the token of
//! whoever is signed in, so every rule and every permission stands once, in the api.

mod access;
mod api;
mod guard;
mod locale;
mod names;
mod pages;
mod server;
mod settings;
mod shapes;
mod trouble;
mod view;
mod visit;

use std::{net::SocketAddr, sync::Arc};

use reqwest::Url;
use seckill_client::Client;
use secrecy::SecretString;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use self::{
    access::{LONGEST_SESSION, link},
    settings::{InvalidSettings, Place, Settings, USUAL_ADDRESS},
};

/// What the handlers share.
struct Shared {
    client: Client,
    site: settings::Site,
    sealer: access::Sealer,
    login: Option<access::LoginService>,
    submissions: view::Submissions,
    rankings: pages::Rankings,
}

type App = Arc<Shared>;

/// Serves the pages for the api at `api` until `shutdown`. `shared_secret` stands in for the console's own.
pub fn start(
    settings: &Settings,
    shared_secret: Option<&SecretString>,
    api: &Url,
    listener: TcpListener,
    shutdown: CancellationToken,
) -> anyhow::Result<impl Future<Output = ()> + use<>> {
    let address: SocketAddr = listener.local_addr()?;
    let app = Arc::new(Shared {
        client: Client::anonymous(api)?,
        site: settings.place.site(address)?,
        sealer: settings.place.sealer(shared_secret)?,
        login: access::LoginService::new(&settings.login)?,
        submissions: view::Submissions::default(),
        rankings: pages::Rankings::default(),
    });
    Ok(server::serve(listener, guard::around(pages::routes(), app), shutdown))
}
