//! What stands in front of the api: proxies, login services and the manifests that deploy it.
