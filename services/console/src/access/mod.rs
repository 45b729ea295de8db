//! Who is signed in. A session is a cookie that only the console can read, so any number of consoles can
//! serve one person.

mod cookies;
mod link;
mod login_service;
mod session;

pub(crate) use self::{
    cookies::{Cookies, Sealer},
    link::redeem_link,
    login_service::{Attempt, LoginService},
    session::{Admin, Session, Staff, Viewer},
};
pub use self::{link::link, session::LONGEST_SESSION};
