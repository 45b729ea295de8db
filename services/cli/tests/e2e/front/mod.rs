//! What stands in front of the api: proxies, login services and the manifests that deploy it.

mod behind_nginx;
mod claims;
mod crowding;
mod exports;
mod headers;
mod keep_alive;
pub mod login_service;
mod manifests;
mod staff_login;
