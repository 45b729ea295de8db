//! Settings by the names of their variables.

use std::collections::BTreeMap;

use clap::Args;

/// Every flag that has a variable.
pub fn variables(command: &clap::Command) -> BTreeMap<&str, &str> {
    let own =
        command.get_arguments().filter_map(|arg| Some((arg.get_long()?, arg.get_env()?.to_str()?)));
    own.chain(command.get_subcommands().flat_map(variables)).collect()
}

/// Settings made from the given variables and the defaults, whatever the environment holds.
pub fn settings_from<T: Args>(values: &[(&str, String)]) -> Result<T, clap::Error> {
    let command = T::augment_args(clap::Command::new("seckill"));
    let known = variables(&command);
    let flags = values.iter().filter_map(|(variable, value)| {
        known
            .iter()
            .find(|(_, name)| *name == variable)
            .map(|(flag, _)| format!("--{flag}={value}"))
    });
    let flags: Vec<String> = flags.collect();
    T::from_arg_matches(
        &command.no_binary_name(true).mut_args(|arg| arg.env(None)).try_get_matches_from(flags)?,
    )
}
