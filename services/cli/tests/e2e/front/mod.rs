//! What stands in front of the api: proxies, login services and the manifests that deploy it.

mod claims;
mod keep_alive;
pub mod login_service;
mod staff_login;
