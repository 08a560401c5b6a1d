"""What every job works with: the configuration, the vault and the clock."""

import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from heldout.config import Config, load_config
from heldout.errors import BadInput, Refused
from vault import Vault

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1


class Workspace:
    """One home's configuration and vault."""

    def __init__(self, config_path: Path, vault: Vault, environ: Mapping[str, str]) -> None:
        self.config_path = config_path
        self.vault = vault
        self.environ = environ
        self._config = load_config(config_path)
        self._stamp = self._file_stamps()
        self._mistake: str | None = None
        self._read_at = time.monotonic()
        vault.before_showing = self._refuse_on_old_roles

    @property
    def config(self) -> Config:
        """Follows edits. A mistake in one leaves a running service on the last good configuration."""
        self._follow_edits()
        return self._config

    @property
    def mistake(self) -> str | None:
        """What is wrong with the files as they now are, while that keeps older settings in force."""
        self._follow_edits()
        return self._mistake

    def now(self) -> datetime:
        return self.vault.clock()

    def _follow_edits(self) -> None:
        stamp = self._file_stamps()
        # The mistake may be in a prompt file that the settings in force do not name, so no stamp shows its mending.
        if stamp == self._stamp and not (self._mistake and time.monotonic() - self._read_at > _RETRY_SECONDS):
            return
        self._read_at = time.monotonic()
        try:
            self._config, self._mistake = load_config(self.config_path), None
        except BadInput as mistake:
            if str(mistake) != self._mistake:
                log.error("Keeping the last good configuration. %s", mistake)
            self._mistake = str(mistake)
        self._stamp = stamp

    def _refuse_on_old_roles(self) -> None:
        if self.mistake:
            raise Refused(
                "Sealed cases cannot be shown for now: heldout.yaml has a mistake, so who may see them is in doubt. "
                "Ask a custodian to mend it."
            )

    def _file_stamps(self) -> list[tuple[int, int]]:
        prompts = [self.config_path.parent / name for suite in self._config.suites.values() for name in suite.files]
        stamps = []
        for path in (self.config_path, *prompts):
            with suppress(FileNotFoundError, NotADirectoryError):
                found = path.stat()
                stamps.append((found.st_mtime_ns, found.st_size))
        return stamps
