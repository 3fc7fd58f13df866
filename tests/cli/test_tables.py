"""CSV and TSV manifests, as spreadsheets save them."""

from harness import Case
from releases import save_model, sha256, write


class Tables(Case):
    def setUp(self):
        super().setUp()
        self.model = save_model(self.root / "net.pt")
        self.notes = write(self.root / "café, notes.txt", "x" * 1234)
        self.digest = sha256(self.model)

    def load(self, text, name="manifest.csv", encoding="utf-8"):
        fields = {"a": self.digest, "b": sha256(self.notes), "n": self.model.stat().st_size, "q": self.notes.name}
        return self.verify(path=write(self.root / name, text.format(**fields).encode(encoding)))

    def reads(self, text, sizes=True, **keywords):
        with self.subTest(text):
            run = self.load(text, **keywords).is_clean()
            self.assertEqual(run.report["manifest"]["dialect"], "table")
            self.assertEqual([(path, file["expected_sha256"]) for path, file in run.files.items()],
                             [("net.pt", self.digest), (self.notes.name, sha256(self.notes))])
            self.assertEqual(run.files[self.notes.name]["expected_bytes"], 1234 if sizes else None)
            return run

    def test_delimiters_and_quotes(self):
        self.reads('path,bytes,sha256\nnet.pt,{n},{a}\n"{q}",1234,{b}')
        self.reads("\ufeffsep=;\r\nFile;Size;SHA256\r\nnet.pt;{n};{a}\r\n{q};1234;{b}\r\n")
        self.reads("File Name\tSize (bytes)\tSHA-256\nnet.pt\t{n}\t{a}\n{q}\t1234\t{b}\n", name="files.txt",
                   encoding="utf-16")
        self.reads('"sha256","note","file","bytes"\n"{a}","two\nlines, ""quoted""","net.pt","{n}"\n'
                   '"=""{b}""",,"{q}",1234\n')

    def test_titles_gaps_and_totals(self):
        self.reads("Release 1.2;SHA-256;;\n;;;\n;file ;bytes; sha256;\n;net.pt;{n};{a};\n;;;;\n;file;bytes;sha256\n"
                   ";{q};1234;'{b}\n;Total;9999;\nExported on Monday\n")

    def test_excel_in_the_west(self):
        self.reads("file;bytes;sha256\nnet.pt;{n};{a}\n{q};1234;{b}\n", encoding="cp1252")

    def test_sizes_as_locales_write_them(self):
        for size in ("1,234", "1.234", "1\u202f234", "1'234", "1234.0", "1.234,00", "1,234 bytes"):
            self.reads("file;bytes;sha256\nnet.pt;{n};{a}\n{q};" + size + ";{b}\n")
        run = self.reads("file;bytes;sha256\nnet.pt;{n};{a}\n{q};1,23E+03;{b}\n", sizes=False)
        self.assertEqual(run.report["not_checked"][0]["what"], "1 size")

    def test_no_header_or_one_in_other_words(self):
        self.reads('net.pt,{a}\n"{q}",{b}\n', sizes=False)
        self.reads("Datei;Prüfsumme\nnet.pt;{a}\n{q};{b}\n", sizes=False)
        self.reads("{a}\t{n}\tnet.pt\n{b}\t1234\t{q}\n", name="manifest.tsv", sizes=False)

    def test_faults_have_their_lines(self):
        run = self.load('file,note,sha256\nnet.pt,"a\nb",{a}\n\n"{q}",,{a}\n').fails("digest-mismatch")
        self.assertEqual(run.findings[0]["location"]["line"], 5)
        self.load("file,bytes,sha256\nnet.pt,1,{a}\n").fails("size-mismatch")
        self.load("file,sha256\nnet.pt," + self.digest[:40]).fails("manifest-invalid")
        self.load("file,sha256\nnet.pt,<code>{a}</code>").fails("manifest-invalid")
        self.load("file,sha256\nnet.pt,{a}\nb.pt,\n").fails("file-missing", path="b.pt")
        self.load("file,sha256\nnet.pt,{a}\n{q},{b}\n").refuses(":3.*quote a name")
        self.load('file,sha256\nnet.pt,{a}\n"b.pt,{b}\n').refuses(":3.*never closed")

    def test_table_of_something_else(self):
        self.load("step,loss\n1,0.5\n").refuses("no columns of files and their digests")
