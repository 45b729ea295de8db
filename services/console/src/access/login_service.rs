//! Signing in at the shop's login service, by OpenID Connect's code flow with PKCE.
//!
//! The console does not judge a token. It takes the access token to the api, which says who has it.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use moka::future::Cache;
use oauth2::{
    AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet, EndpointSet,
    ExtraTokenFields, HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl,
    RefreshToken, RequestTokenError, Scope, StandardRevocableToken, StandardTokenResponse,
    TokenResponse, TokenUrl,
    basic::{
        BasicErrorResponse, BasicErrorResponseType, BasicRevocationErrorResponse,
        BasicTokenIntrospectionResponse, BasicTokenType,
    },
};
use reqwest::{Url, header, redirect};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use super::session::{Renewal, Session};
use crate::{
    InvalidSettings,
    locale::Language,
    settings::{Login, is_on_this_machine},
    trouble::Trouble,
};

const TIMEOUT: Duration = Duration::from_secs(10);
const ADDRESSES_LIFE: Duration = Duration::from_secs(600);
/// A refresh token may work only once, and several pages may want it at the same time.
const RENEWAL_LIFE: Duration = Duration::from_secs(10);
const MOST_RENEWALS: u64 = 1_000;
/// For a service that does not say how long its tokens last.
const USUAL_TOKEN_LIFE: Duration = Duration::from_secs(300);

#[derive(Debug, Serialize, Deserialize)]
struct IdToken {
    id_token: Option<String>,
}

impl ExtraTokenFields for IdToken {}

type Tokens = StandardTokenResponse<IdToken, BasicTokenType>;
type Client<Auth = EndpointSet, Token = EndpointSet> = oauth2::Client<
    BasicErrorResponse,
    Tokens,
    BasicTokenIntrospectionResponse,
    StandardRevocableToken,
    BasicRevocationErrorResponse,
    Auth,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    Token,
>;

/// What the service publishes about itself.
#[derive(Deserialize)]
struct Addresses {
    authorization_endpoint: Url,
    token_endpoint: Url,
    revocation_endpoint: Option<Url>,
    end_session_endpoint: Option<Url>,
}

/// A sign-in that is under way. The browser keeps it, so only that browser can finish it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub state: String,
    verifier: String,
}

pub(crate) struct LoginService {
    http: reqwest::Client,
    issuer: Url,
    client_id: String,
    settings: Login,
    addresses: Cache<(), Arc<Addresses>>,
    renewals: Cache<String, (String, Option<Renewal>)>,
}

impl LoginService {
    pub(crate) fn new(settings: &Login) -> Result<Option<Self>, InvalidSettings> {
        let (issuer, client_id) = match (&settings.console_issuer, &settings.console_client_id) {
            (Some(issuer), Some(id)) => (issuer.clone(), id.clone()),
            (None, None) => return Ok(None),
            _ => return Err(InvalidSettings::HalfALogin),
        };
        if issuer.scheme() != "https" && !is_on_this_machine(&issuer) {
            return Err(InvalidSettings::PlainIssuer);
        }
        let http = reqwest::Client::builder().timeout(TIMEOUT).redirect(redirect::Policy::none());
        let http = http.user_agent(concat!("seckill/", env!("CARGO_PKG_VERSION")));
        let http = if is_on_this_machine(&issuer) { http.no_proxy() } else { http };
        Ok(Some(Self {
            http: http.build().map_err(InvalidSettings::LoginClient)?,
            settings: settings.clone(),
            addresses: Cache::builder().time_to_live(ADDRESSES_LIFE).build(),
            renewals: Cache::builder()
                .max_capacity(MOST_RENEWALS)
                .time_to_live(RENEWAL_LIFE)
                .build(),
            issuer,
            client_id,
        }))
    }

    /// Where to send the browser, which the service then sends to `back`.
    pub(crate) async fn begin(
        &self,
        back: Url,
        language: Language,
    ) -> Result<(Url, Attempt), Trouble> {
        let client = self.client().await?.set_redirect_uri(RedirectUrl::from_url(back));
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let scopes = self.settings.console_scope.split_whitespace().map(|it| Scope::new(it.into()));
        let mut request = client.authorize_url(CsrfToken::new_random).add_scopes(scopes);
        if let Some(audience) = &self.settings.console_audience {
            request = request.add_extra_param("audience", audience);
        }
        let (url, state) = request
            .add_extra_param("ui_locales", language.tag())
            .set_pkce_challenge(challenge)
            .url();
        Ok((url, Attempt { state: state.into_secret(), verifier: verifier.into_secret() }))
    }

    pub(crate) async fn finish(
        &self,
        attempt: Attempt,
        code: &str,
        back: Url,
    ) -> Result<Session, Trouble> {
        let client = self.client().await?.set_redirect_uri(RedirectUrl::from_url(back));
        let exchange = client.exchange_code(AuthorizationCode::new(code.into()));
        let exchange = exchange.set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier));
        let tokens = exchange.request_async(&self.sender()).await.map_err(failure)?;
        let mut session = Session::begin(tokens.access_token().secret().clone());
        (session.renewal, session.name) = (renewal(&tokens, None), name(&tokens));
        Ok(session)
    }

    /// A new access token, and how to get the next.
    pub(super) async fn renew(&self, due: &Renewal) -> Result<(String, Option<Renewal>), Trouble> {
        let renew = async {
            let (client, old) =
                (self.client().await?, RefreshToken::new(due.refresh_token.clone()));
            let tokens = client.exchange_refresh_token(&old).request_async(&self.sender()).await;
            let tokens = tokens.map_err(failure)?;
            Ok((tokens.access_token().secret().clone(), renewal(&tokens, Some(&old))))
        };
        self.renewals
            .try_get_with_by_ref(&due.refresh_token, renew)
            .await
            .map_err(Arc::unwrap_or_clone)
    }

    /// Revokes the session's refresh token. Gives the page that ends the session at the service too, if it has one.
    pub(crate) async fn sign_out(
        &self,
        session: &Session,
        back: &Url,
    ) -> Result<Option<Url>, Trouble> {
        let addresses = self.addresses().await?;
        if let (Some(url), Some(renewal)) = (&addresses.revocation_endpoint, &session.renewal) {
            self.renewals.invalidate(&renewal.refresh_token).await;
            let body = form_urlencoded::Serializer::new(String::new())
                .extend_pairs([("token", &renewal.refresh_token), ("client_id", &self.client_id)])
                .finish();
            let mut request = self.http.post(url.clone()).body(body);
            if let Some(secret) = self.client_secret() {
                let encode = |text: &str| {
                    form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>()
                };
                request = request.basic_auth(encode(&self.client_id), Some(encode(secret)));
            }
            let request = request.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
            if let Err(error) = request.send().await.and_then(reqwest::Response::error_for_status) {
                tracing::warn!(error = %error.without_url(), "the login service has not revoked a refresh token");
            }
        }
        // An `id_token_hint` would spare a question there, but it would put a token into the address bar.
        Ok(addresses.end_session_endpoint.clone().map(|mut url| {
            url.query_pairs_mut()
                .append_pair("client_id", &self.client_id)
                .append_pair("post_logout_redirect_uri", back.as_str());
            url
        }))
    }

    fn client_secret(&self) -> Option<&str> {
        self.settings.console_client_secret.as_ref().map(|secret| secret.expose_secret().trim())
    }

    async fn client(&self) -> Result<Client, Trouble> {
        let addresses = self.addresses().await?;
        let client =
            Client::<EndpointNotSet, EndpointNotSet>::new(ClientId::new(self.client_id.clone()))
                .set_auth_uri(AuthUrl::from_url(addresses.authorization_endpoint.clone()))
                .set_token_uri(TokenUrl::from_url(addresses.token_endpoint.clone()));
        Ok(match self.client_secret() {
            Some(secret) => client.set_client_secret(ClientSecret::new(secret.into())),
            None => client,
        })
    }

    async fn addresses(&self) -> Result<Arc<Addresses>, Trouble> {
        let url = format!(
            "{}/.well-known/openid-configuration",
            self.issuer.as_str().trim_end_matches('/')
        );
        let fetch = async {
            self.http.get(url).send().await?.error_for_status()?.json().await.map(Arc::new)
        };
        self.addresses.try_get_with((), fetch).await.map_err(|error: Arc<reqwest::Error>| {
            let error = seckill_telemetry::chain(&*error);
            tracing::warn!(error, "cannot read the configuration of SECKILL_CONSOLE_ISSUER");
            Trouble::Away
        })
    }

    fn sender(
        &self,
    ) -> impl Fn(
        HttpRequest,
    ) -> futures_util::future::BoxFuture<'static, reqwest::Result<HttpResponse>>
    + use<> {
        let http = self.http.clone();
        move |request| {
            let http = http.clone();
            Box::pin(async move {
                let answer = http.execute(request.try_into()?).await?;
                let (status, headers) = (answer.status(), answer.headers().clone());
                let mut response = HttpResponse::new(answer.bytes().await?.into());
                (*response.status_mut(), *response.headers_mut()) = (status, headers);
                Ok(response)
            })
        }
    }
}

/// An answer that could not be read may hold a token, so only the kind of the failure is logged.
fn failure(error: RequestTokenError<reqwest::Error, BasicErrorResponse>) -> Trouble {
    let (error, trouble) = match error {
        RequestTokenError::ServerResponse(refusal) => {
            // Any other error is the service's own, or one of the console's settings.
            let has_ended = *refusal.error() == BasicErrorResponseType::InvalidGrant;
            (
                refusal.error().to_string(),
                if has_ended { Trouble::SignedOut } else { Trouble::Away },
            )
        }
        RequestTokenError::Request(error) => (seckill_telemetry::chain(&error), Trouble::Away),
        _ => ("its answer has no token".into(), Trouble::Away),
    };
    tracing::info!(error, "the login service gave no token");
    trouble
}

fn renewal(tokens: &Tokens, old: Option<&RefreshToken>) -> Option<Renewal> {
    let life = tokens.expires_in().unwrap_or(USUAL_TOKEN_LIFE);
    Some(Renewal {
        refresh_token: tokens.refresh_token().or(old)?.secret().clone(),
        token_ends_at: Timestamp::now().checked_add(life).ok()?,
    })
}

/// It is only shown to the person, so the ID token needs no check.
fn name(tokens: &Tokens) -> Option<String> {
    let token = tokens.extra_fields().id_token.as_ref()?;
    let claims: serde_json::Value = jsonwebtoken::dangerous::insecure_decode_claims(token).ok()?;
    let name =
        ["name", "preferred_username", "email"].into_iter().find_map(|it| claims[it].as_str());
    name.map(|name| name.chars().take(100).collect())
}
