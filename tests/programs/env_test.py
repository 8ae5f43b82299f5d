"""`anywarp env create`, with a channel of our own on disk. `./dev compat` installs the real lists."""

import hashlib
import io
import json
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

from harness import ProgramTest

PACKAGE = {"name": "llama.cpp", "version": "7700", "build": "cuda130_0", "build_number": 0}
PACKAGES = "lib/python3.13/site-packages"


class EnvTest(ProgramTest):
    def offer(self, depends):
        """Has conda-forge mean a folder, with one package."""
        # micromamba takes no channel with a space in its path.
        channel = Path(self.enterContext(tempfile.TemporaryDirectory()), "conda-forge")
        index = PACKAGE | {"depends": depends, "subdir": "linux-64"}
        name = "{name}-{version}-{build}.tar.bz2".format(**PACKAGE)
        (channel / "linux-64").mkdir(parents=True)
        (channel / "noarch").mkdir()
        files = {"bin/tool": "ok", f"{PACKAGES}/client.py": ""}
        files |= {"info/index.json": json.dumps(index), "info/files": "\n".join(files)}
        with tarfile.open(channel / "linux-64" / name, "w:bz2") as archive:
            for path, text in files.items():
                entry = tarfile.TarInfo(path)
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        contents = (channel / "linux-64" / name).read_bytes()
        index |= {"size": len(contents), "sha256": hashlib.sha256(contents).hexdigest()}
        for subdir, packages in ("noarch", {}), ("linux-64", {name: index}):
            (channel / subdir / "repodata.json").write_text(json.dumps({"packages": packages}))
        (self.home / ".condarc").write_text(f"channel_alias: {channel.parent.as_uri()}\n")

    def test_it_installs_a_build_that_needs_a_driver(self):
        self.offer(["__cuda >=13"])
        (self.home / "it's here").mkdir()
        output, _ = self.anywarp("env", "create", "llama.cpp", "it's here")
        self.assertEqual((self.home / "it's here/bin/tool").read_text(), "ok")
        self.assertIn(f"export PATH='{self.home}/it'\\''s here/bin':", output)

    def test_its_python_needs_no_activation(self):
        self.offer([])
        self.anywarp("env", "create", "llama.cpp", "new")
        code = (
            "import os, site, sys; site.addsitedir(sys.argv[1]); print(os.getenv('CONDA_PREFIX'))"
        )
        command = [sys.executable, "-c", code, self.home / "new" / PACKAGES]
        found = subprocess.check_output(command, env={"CONDA_PREFIX": "/another"}, text=True)
        self.assertEqual(found, f"{sys.base_prefix}\n")

    def test_a_failure_leaves_nothing(self):
        self.offer(["no-such-package"])
        log = self.anywarp("env", "create", "llama.cpp", "new", status=125)[1]
        self.assertRegex(log, "(?s)no-such-package.*nothing was installed")
        self.assertFalse((self.home / "new").exists())

    def test_what_is_there_is_kept(self):
        self.offer([])
        (self.home / "mine/conda-meta").mkdir(parents=True)
        self.write_program("file", b"")
        for folder in "mine", "file", ".", "":
            log = self.anywarp("env", "create", "llama.cpp", folder, status=2)[1]
            self.assertIn("is there already", log)
        self.assertTrue((self.home / "mine/conda-meta").exists())

    def test_an_unknown_client(self):
        log = self.anywarp("env", "create", "../tensorflow", "new", status=2)[1]
        self.assertIn("Use one of: cupy, jax, llama.cpp, pytorch, vllm.", log)
        self.anywarp("env", "remove", "pytorch", "new", status=2)


if __name__ == "__main__":
    unittest.main()
