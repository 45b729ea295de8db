//! The file of settings that `seckill dev` leaves for other terminals and for scripts.

use std::{fs::File, io::Write, path::Path};

use anyhow::Context;
use seckill_api::TokenSettings;
use seckill_sandbox::Settings;

/// What a token for this api depends on, besides the secret. An empty value counts as unset, so it
/// undoes whatever the shell that loads it had for another api.
pub fn token_variables(tokens: &TokenSettings) -> Settings {
    let TokenSettings {
        jwt_secret: _,
        jwt_issuer,
        jwt_audience,
        jwt_user_claim,
        jwt_scope_claim,
        jwt_scope_prefix,
    } = tokens.clone();
    let scope_claims: Vec<String> = jwt_scope_claim.iter().map(ToString::to_string).collect();
    vec![
        ("SECKILL_JWT_ISSUER", jwt_issuer.unwrap_or_default()),
        ("SECKILL_JWT_AUDIENCE", jwt_audience.unwrap_or_default()),
        ("SECKILL_JWT_USER_CLAIM", jwt_user_claim.to_string()),
        ("SECKILL_JWT_SCOPE_CLAIM", scope_claims.join(",")),
        ("SECKILL_JWT_SCOPE_PREFIX", jwt_scope_prefix.unwrap_or_default()),
        ("SECKILL_TOKEN", String::new()),
    ]
}

/// The file appears whole, so that a script may wait for it, and only its owner can read the secret.
/// It is locked for as long as the result is kept.
pub fn write(path: &Path, variables: &Settings) -> anyhow::Result<File> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        for (name, value) in variables {
            writeln!(file, "{name}={}", shell_value(value))?;
        }
        file.as_file().lock()?;
        file.persist(path).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn load_line(env_file: &Path) -> String {
    let path = std::path::absolute(env_file).unwrap_or_else(|_| env_file.into());
    format!("set -a; . {}; set +a", shell_quoted(&path.display().to_string()))
}

/// Quotes only where a shell needs it, because programs that are not shells read the file too.
fn shell_value(value: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.,:/@%+=?".contains(c);
    if value.chars().all(is_plain) { value.into() } else { shell_quoted(value) }
}

fn shell_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
