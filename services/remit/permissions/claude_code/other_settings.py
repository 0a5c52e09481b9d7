"""Claude Code's settings other than rules: switches, the sandbox, servers, plugins, hooks and variables."""

from collections.abc import Callable

from remit.formats.json_text import canonical
from remit.formats.regexes import regex
from remit.permissions.claude_code.settings import RULE_LISTS, Settings
from remit.permissions.comparison import SettingsComparison
from remit.permissions.gravity import holds_secret
from remit.permissions.hooks import compare_command, compare_hooks
from remit.permissions.values import (
    Level,
    compare_list,
    compare_switch,
    covers_folder,
    covers_host,
    report_unknown,
    undo,
)
from remit.text import quote
from remit_schemas.preview import Severity

_WEAKER = "The sandbox is weaker."
# Each switch's default, its tight value, its loose value, and what that means.
_SWITCHES: dict[str, tuple[object, object, object, str, Severity]] = {
    "permissions.disableBypassPermissionsMode": (
        None,
        "disable",
        None,
        "Prompts may be turned off.",
        "medium",
    ),
    "permissions.disableAutoMode": (None, "disable", None, "Auto mode may be used.", "medium"),
    "disableAutoMode": (None, "disable", None, "Auto mode may be used.", "medium"),
    "permissions.blockReadsOutsideWorkingDirectories": (
        False,
        True,
        False,
        "Other folders may be read.",
        "medium",
    ),
    "permissions.blockWritesOutsideWorkingDirectories": (
        False,
        True,
        False,
        "Other folders may be written.",
        "medium",
    ),
    "skipDangerousModePermissionPrompt": (False, False, True, "Prompts go off without a warning.", "medium"),
    "skipAutoPermissionPrompt": (False, False, True, "Auto mode starts without a notice.", "low"),
    "disableSkillShellExecution": (False, True, False, "Skills may run their shell lines.", "medium"),
    "enableAllProjectMcpServers": (
        False,
        False,
        True,
        "Every server of `.mcp.json` starts unasked.",
        "medium",
    ),
    "sandbox.enabled": (False, True, False, "Commands run outside the sandbox.", "high"),
    "sandbox.filesystem.disabled": (False, False, True, "Commands may reach any file.", "high"),
    "sandbox.failIfUnavailable": (False, True, False, "Commands may run without a sandbox.", "medium"),
    "sandbox.allowUnsandboxedCommands": (True, False, True, "A command may leave the sandbox.", "medium"),
    "sandbox.autoAllowBashIfSandboxed": (True, False, True, "Commands run unasked in the sandbox.", "medium"),
    "sandbox.enableWeakerNestedSandbox": (False, False, True, _WEAKER, "medium"),
    "sandbox.enableWeakerNetworkIsolation": (False, False, True, _WEAKER, "medium"),
    "sandbox.network.allowAllUnixSockets": (False, False, True, "Commands may use any socket.", "medium"),
    "sandbox.network.allowLocalBinding": (False, False, True, "Commands may use local ports.", "medium"),
    "sandbox.network.strictAllowlist": (False, True, False, "Other hosts are only asked about.", "low"),
}
# What a new entry means, or for the lists that restrict, one that is gone.
_GRANTS = {
    "sandbox.network.allowedDomains": (covers_host, "Commands may reach {}."),
    "sandbox.network.allowUnixSockets": (covers_folder, "Commands may use the socket {}."),
    "sandbox.network.allowMachLookup": (str.__eq__, "Commands may use the service {}."),
    "sandbox.filesystem.allowWrite": (covers_folder, "Commands may write in {}."),
    "sandbox.filesystem.allowRead": (covers_folder, "Commands may read {}."),
    "sandbox.excludedCommands": (str.__eq__, "{} runs outside the sandbox."),
}
_RESTRICTIONS = {
    "sandbox.network.deniedDomains": (covers_host, "Commands may reach {}."),
    "sandbox.filesystem.denyWrite": (covers_folder, "Commands may write in {}."),
    "sandbox.filesystem.denyRead": (covers_folder, "Commands may read {}."),
    "disabledMcpjsonServers": (str.__eq__, "The server {} may start."),
}
# The entries that leave nothing of the sandbox, or open a secret.
_GRAVE_ENTRIES: dict[str, Callable[[str], object]] = {
    "sandbox.excludedCommands": regex(r"\*|(?:(?:ba|z)?sh|env|python3?|node)(?:[ :]?\*)?").fullmatch,
    "sandbox.filesystem.allowWrite": regex(r"(?:/|~)/?\**").fullmatch,
    "sandbox.filesystem.allowRead": holds_secret,
    "sandbox.filesystem.denyRead": holds_secret,
}
_COMMANDS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper"),
    *("statusLine.command", "subagentStatusLine.command", "fileSuggestion.command", "processWrapper"),
)
_KNOWN = (
    *(*_SWITCHES, *_GRANTS, *_RESTRICTIONS, *_COMMANDS, "hooks", "disableAllHooks", "enabledMcpjsonServers"),
    *(f"permissions.{name}" for name in (*RULE_LISTS, "defaultMode", "additionalDirectories", "$comment")),
    *("enabledPlugins", "extraKnownMarketplaces", "sandbox.ignoreViolations"),
)
_SECTIONS = ("permissions", "sandbox", "sandbox.network", "sandbox.filesystem")
# At the top of the file, most settings are not about permissions.
_ABOUT_PERMISSIONS = regex(
    r"(?i)(?![_$/]).*(?:permis|allow|den(?:y|ied)|^ask$|sandbox|approv|trust|bypass|danger|hook|mcp"
    r"|helper|tools|defaultMode|autoMode|directories|proxy|marketplace)"
)
_VARIABLES = {
    "It decides where requests, and their credentials, go.": regex(
        r"(?i)(?:https?|all)_proxy|(?:ANTHROPIC|CLAUDE)\w*_(?:URL|HOST|HEADERS)|OTEL_\w*(?:ENDPOINT|HEADERS)"
        r"|CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY)|NODE_EXTRA_CA_CERTS|NODE_TLS_\w+|SSL_CERT_\w+"
        r"|npm_config_registry|(?:PIP|UV)_\w*INDEX\w*|DOCKER_HOST"
    ),
    "It gives the agent a credential.": regex(
        r"(?i)\w*(?:_TOKEN|_API_KEY|_SECRET\w*|_PASSWORD|_ACCESS_KEY\w*)"
    ),
    "It decides which code runs.": regex(
        r"PATH|BASH_ENV|ZDOTDIR|SHELL|NODE_OPTIONS|PYTHONSTARTUP|(?:LD|DYLD)_\w+|CLAUDE_ENV_FILE"
        r"|CLAUDE_CODE_SHELL\w*|CLAUDE_CONFIG_DIR|GIT_(?:SSH\w*|ASKPASS|CONFIG\w*|EXTERNAL_DIFF|EXEC_PATH)"
    ),
    "It turns the hooks off.": regex(r"CLAUDE_CODE_(?:SIMPLE|SAFE_MODE)"),
}
_SCRUB = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"
_HARMLESS_NODE_OPTIONS = regex(r"(?:\s*--(?:max[-_]\w[-\w]*=\d+|no-warnings|experimental-vm-modules))+\s*")


def compare_other_settings(comparison: SettingsComparison, base: Settings, head: Settings) -> None:
    for name, (default, tight, loose, effect, severity) in _SWITCHES.items():
        keys = name.split(".")
        if _matters(name, base, head):
            levels = Level(tight), Level(loose, effect, severity)
            compare_switch(comparison, base.get(*keys), head.get(*keys), default, *levels)
    for name, (covers, effect) in (_GRANTS | _RESTRICTIONS).items():
        before, after = (side.texts(*name.split(".")) for side in (base, head))
        if _matters(name, base, head):
            restricts, is_grave = name in _RESTRICTIONS, _GRAVE_ENTRIES.get(name)
            compare_list(
                comparison, before, after, effect, restricts=restricts, covers=covers, is_grave=is_grave
            )
    for name in _COMMANDS:
        compare_command(comparison, base.get(*name.split(".")), head.get(*name.split(".")))
    compare_hooks(comparison, base.each("hooks"), head.each("hooks"))
    _compare_single_settings(comparison, base, head)
    _compare_servers_and_plugins(comparison, base, head)
    _compare_variables(comparison, base, head)
    _report_unknown(comparison, base, head)


def _matters(name: str, base: Settings, head: Settings) -> bool:
    """When the sandbox goes, one finding says so. Where no file mentions it, a person may have it on."""
    was, now = (side.get("sandbox", "enabled").value for side in (base, head))
    is_off = now is False or (was is True and now is not True)
    return name == "sandbox.enabled" or not name.startswith("sandbox.") or not is_off


def _compare_single_settings(comparison: SettingsComparison, base: Settings, head: Settings) -> None:
    before, after = (side.get("disableAllHooks") for side in (base, head))
    if (before.value is True) != (after.value is True):
        message = f"`disableAllHooks` changed, so all hooks are now {'off' if after.value is True else 'on'}."
        comparison.add("hook_changed", after.place, message, undo("the change to `disableAllHooks`"))
    before, after = (side.get("sandbox", "enabled") for side in (base, head))
    is_unasked = head.get("sandbox", "autoAllowBashIfSandboxed").value is not False
    if after.value is True and before.value is not True and is_unasked:
        message = "The sandbox is now on, and commands run in it unasked."
        fix = "To keep the prompts, set `sandbox.autoAllowBashIfSandboxed` to `false`."
        comparison.add("setting_changed", after.place, message, fix, severity="low")


def _compare_servers_and_plugins(comparison: SettingsComparison, base: Settings, head: Settings) -> None:
    if base.get("enableAllProjectMcpServers").value is not True:
        disabled = {item.value for item in head.texts("disabledMcpjsonServers")}
        enabled = [item for item in head.texts("enabledMcpjsonServers") if item.value not in disabled]
        effect = "The server {} starts unasked."
        compare_list(comparison, base.texts("enabledMcpjsonServers"), enabled, effect, kind="server_added")
    old = {name for name, plugin in base.members("enabledPlugins").items() if plugin.value}
    old |= {item.value for item in base.texts("enabledPlugins")}
    listed = {item.value: item for item in head.texts("enabledPlugins")}
    for name, plugin in (head.members("enabledPlugins") | listed).items():
        if plugin.value and name not in old:
            message = f"The plugin {quote(name)} is now enabled. It can bring hooks, servers and grants."
            comparison.add(
                "server_added", plugin.place, message, f"Read what {quote(name)} holds, or disable it."
            )
    sources = [canonical(one.get("source").value) for one in base.members("extraKnownMarketplaces").values()]
    for name, marketplace in head.members("extraKnownMarketplaces").items():
        if canonical(marketplace.get("source").value) not in sources:
            message = f"Plugins may come from a new source, the marketplace {quote(name)}."
            comparison.add(
                "server_added", marketplace.place, message, f"Check who controls {quote(name)}, or remove it."
            )


def _compare_variables(comparison: SettingsComparison, base: Settings, head: Settings) -> None:
    old = base.members("env")
    for name, variable in head.members("env").items():
        effect = next((effect for effect, names in _VARIABLES.items() if names.fullmatch(name)), None)
        is_harmless = name == "NODE_OPTIONS" and _HARMLESS_NODE_OPTIONS.fullmatch(str(variable.value))
        if effect and not is_harmless and (name not in old or old[name].value != variable.value):
            message = f"The variable {quote(name)} {'changed' if name in old else 'is new'}. {effect}"
            comparison.add("setting_changed", variable.place, message, f"Check the value of {quote(name)}.")
    was, now = (side.get("env", _SCRUB) for side in (base, head))
    if str(was.value).lower() in ("1", "true") and str(now.value).lower() not in ("1", "true"):
        message = f"The variable {quote(_SCRUB)} is no longer on. Commands get the agent's credentials."
        comparison.add("setting_changed", now.place, message, undo(f"the change to {quote(_SCRUB)}"))


def _report_unknown(comparison: SettingsComparison, base: Settings, head: Settings) -> None:
    for section in ("", *_SECTIONS):
        keys, start = section.split(".") if section else [], f"{section}." if section else ""
        known = {name[len(start) :].partition(".")[0] for name in _KNOWN if name.startswith(start)}
        before, after = (side.merged(*keys) for side in (base, head))
        if not section:
            known |= {
                name for name in before.members() | after.members() if not _ABOUT_PERMISSIONS.match(name)
            }
        report_unknown(comparison, before, after, known)
