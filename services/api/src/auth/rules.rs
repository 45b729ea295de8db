//! What a token must say beside having a good signature, and the words for each refusal.

use jsonwebtoken::{
    Algorithm, DecodingKey, Validation,
    errors::{Error, ErrorKind},
};
use serde_json::value::RawValue;

use super::{
    Login,
    claims::{Claims, Layout, Object},
};
use crate::problem::{Code, Problem};

const CLOCK_SKEW_SECONDS: u64 = 5;

/// The rules for the tokens of one login service.
#[derive(Clone)]
pub(super) struct Rules {
    pub login: Login,
    pub issuer: Option<String>,
    pub audience: Option<String>,
    pub layout: Layout,
}

/// A key, which fixes the algorithm.
pub(super) struct Verifier {
    key: DecodingKey,
    validation: Validation,
}

/// The claims as JSON, or why the signature or a registered claim is not good.
pub(super) type Decoded = Result<Box<RawValue>, Error>;

impl Verifier {
    pub(super) fn decode(&self, token: &str) -> Decoded {
        jsonwebtoken::decode(token, &self.key, &self.validation).map(|token| token.claims)
    }
}

impl Rules {
    pub(super) fn verifier(&self, algorithm: Algorithm, key: DecodingKey) -> Verifier {
        let mut validation = Validation::new(algorithm);
        validation.leeway = CLOCK_SKEW_SECONDS;
        validation.validate_nbf = true;
        // Unless a claim is required, a token without it passes its check.
        if let Some(issuer) = &self.issuer {
            validation.set_issuer(&[issuer]);
            validation.required_spec_claims.insert("iss".into());
        }
        match &self.audience {
            Some(audience) => {
                validation.set_audience(&[audience]);
                validation.required_spec_claims.insert("aud".into());
            }
            // A token that has an audience must then be refused. `claims` makes that check, because
            // the library would refuse `"aud": []` too.
            None => validation.validate_aud = false,
        }
        Verifier { key, validation }
    }

    pub(super) fn claims(&self, decoded: Decoded) -> Result<Claims, Problem> {
        let json = decoded.map_err(|error| self.refusal(error.kind()))?;
        let token: Object<'_> =
            serde_json::from_str(json.get()).map_err(|_| self.refusal(&ErrorKind::InvalidToken))?;
        if self.audience.is_none() && token.get("aud").is_some_and(|aud| !names_nobody(aud)) {
            return Err(self.refusal(&ErrorKind::InvalidAudience));
        }
        self.layout.read(&token, self.login)
    }

    /// Says what is wrong with a token, and never repeats any of it.
    pub(super) fn refusal(&self, kind: &ErrorKind) -> Problem {
        let settings = match self.login {
            Login::Customers => "SECKILL_JWT",
            Login::Staff => "SECKILL_STAFF_JWT",
        };
        Code::Unauthenticated.because(match kind {
            ErrorKind::ExpiredSignature => "the token has expired".into(),
            ErrorKind::ImmatureSignature => "the token's nbf is in the future".into(),
            ErrorKind::InvalidSignature => "the token's signature is wrong".into(),
            ErrorKind::InvalidAlgorithm => "the api has no key for the token's algorithm".into(),
            ErrorKind::InvalidIssuer => format!("the token's iss is not {settings}_ISSUER"),
            ErrorKind::InvalidAudience => format!("the token's aud is not {settings}_AUDIENCE"),
            ErrorKind::MissingRequiredClaim(claim) => format!("the token has no {claim}"),
            _ => "the token is not a well-formed, signed JWT".to_owned(),
        })
    }
}

fn names_nobody(audience: &RawValue) -> bool {
    serde_json::from_str::<Option<[String; 0]>>(audience.get()).is_ok()
}
