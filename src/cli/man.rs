//! One man page for all the commands, so that there is one file to install.

use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::args::{AFTER_HELP, Args};

pub fn page() -> Result<Vec<u8>> {
    let (mut page, command) = (Vec::new(), Args::command());
    let whole = Man::new(command.clone());
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    whole.render_options_section(&mut page)?;
    for subcommand in command.get_subcommands() {
        let about = subcommand
            .get_about()
            .map(ToString::to_string)
            .unwrap_or_default();
        let heading = format!("POOLPROOF {}", subcommand.get_name().to_uppercase());
        Roff::new()
            .control("SH", [heading.as_str()])
            .text([roman(about)])
            .to_writer(&mut page)?;
        let mut options = Vec::new();
        Man::new(subcommand.clone().disable_help_flag(true))
            .render_options_section(&mut options)?;
        page.extend(
            String::from_utf8(options)?
                .replace(".SH OPTIONS\n", "")
                .bytes(),
        );
    }
    Roff::new()
        .control("SH", ["EXAMPLES"])
        .control("nf", [])
        .text([roman(AFTER_HELP)])
        .to_writer(&mut page)?;
    Ok(page)
}
