package collect

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestAnArchiveIsPrivateAndKeepsItsList(t *testing.T) {
	f, dir := newKubeadm(t), t.TempDir()
	modified := time.Date(2025, time.March, 10, 12, 0, 0, 0, time.UTC)
	require.NoError(t, os.Chtimes(filepath.Join(f.root, apiserverDir, "0.log"), modified, modified))
	output := filepath.Join(dir, "night.tar.gz")
	got := runInto(t.Context(), t, f.cluster(), output, time.Time{})
	require.NoError(t, got.err)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, left, 1)

	file, err := os.Open(output)
	require.NoError(t, err)
	defer file.Close()
	info, err := file.Stat()
	require.NoError(t, err)
	modes := info.Mode()
	plain, err := gzip.NewReader(file)
	require.NoError(t, err)
	files := map[string]string{}
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		text, err := io.ReadAll(archive)
		require.NoError(t, err)
		assert.NotContains(t, string(text), testToken)
		if modes |= header.FileInfo().Mode(); header.Typeflag == tar.TypeReg {
			files[strings.TrimPrefix(header.Name, "night/cp1")] = string(text)
		}
		if strings.HasSuffix(header.Name, "/0.log") {
			assert.Equal(t, modified, header.ModTime.UTC())
		}
	}
	if runtime.GOOS != "windows" {
		assert.Equal(t, fs.FileMode(folderMode), modes.Perm())
	}
	kept, err := manifest.Read(strings.NewReader(files["night/"+manifest.FileName]))
	require.NoError(t, err)
	assert.Equal(t, got.Manifest, kept)
	delete(files, "night/"+manifest.FileName)
	assert.Equal(t, kubeadmFiles, files)
}

func TestNothingIsOverwrittenOrLeftBehind(t *testing.T) {
	dir := t.TempDir()
	earlier := logtest.Write(t, dir, "earlier.tgz", []byte("earlier"))
	for _, output := range []string{dir, earlier, filepath.Join(dir, "new.zip"), "-", ""} {
		assert.Error(t, CheckOutput(output), output)
	}
	for _, name := range []string{"new", "new.tgz"} {
		assert.Error(t, runInto(t.Context(), t, Machine{t.TempDir()}, filepath.Join(dir, name), time.Time{}).err)
	}
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

func TestANameCannotLeadOutOfTheBundle(t *testing.T) {
	f, dir := newKubeadm(t), t.TempDir()
	f.write("/etc/hostname", "../out\n")
	got := runInto(t.Context(), t, Machine{f.root}, filepath.Join(dir, "bundle"), time.Time{})
	assert.Contains(t, strings.Join(got.lacking(), " "), "no safe name")
	assert.NoDirExists(t, filepath.Join(dir, "out"))
}

func TestTheFilesOfAMachine(t *testing.T) {
	f := newKubeadm(t)
	f.write("/etc/hostname", "CP1\n")
	f.write(podsDir+"/kube-system_etcd-0_uid/etcd/0.log", "an add-on's\n")
	f.write("/etc/kubernetes/manifests/kube-apiserver.yaml", `
metadata: {name: kube-apiserver, namespace: kube-system}
spec:
  containers:
    - name: kube-apiserver
      command: [kube-apiserver, --audit-log-path=/logs/audit.log]
      volumeMounts: [{name: audit, mountPath: /logs/}]
  volumes: [{name: audit, hostPath: {path: /var/log/audit}}]
`)
	got := runInto(t.Context(), t, Machine{f.root}, t.TempDir(), time.Time{})
	require.NoError(t, got.err)
	assert.Equal(t, kubeadmFiles, got.files)
	assert.Empty(t, got.lacking())
	assert.Empty(t, runInto(t.Context(), t, Machine{f.root}, t.TempDir(), time.Now().Add(time.Hour)).files)
}

func TestTheJournalOfAMachine(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no journal")
	}
	f, tools := newFakeCluster(t), t.TempDir()
	f.write("/etc/hostname", "cp1\n")
	f.write(k3sServerDir+"/logs/audit.log", "audit\n")
	t.Setenv("PATH", tools)
	withJournalctl := func(script string) outcome {
		require.NoError(t, os.Chmod(logtest.Write(t, tools, "journalctl", []byte("#!/bin/sh\n"+script)), 0o700))
		return runInto(t.Context(), t, Machine{f.root}, t.TempDir(), time.Unix(7, 0))
	}
	got := withJournalctl(`echo "$@"`)
	assert.Equal(t, map[string]string{
		"/journal/k3s.log":               "--unit=k3s --no-pager --all --output=short-iso-precise --root=" + f.root + " --since=@7\n",
		k3sServerDir + "/logs/audit.log": "audit\n",
	}, got.files)
	assert.Empty(t, got.Lacking)
	assert.Contains(t, withJournalctl(`echo -- No entries --`).LackingText()[0], "no line of the unit k3s")
	assert.Equal(t, []string{"the journal of k3s on cp1: journalctl failed: Broken."}, withJournalctl(`echo Broken >&2; exit 1`).LackingText())
	assert.Equal(t, []string{"the journal of k3s on cp1: not allowed. You need to be root."},
		withJournalctl(`echo Hint: You are currently not seeing messages from other users and the system. >&2`).LackingText())
}

// client-go would add megabytes to each collector, and versions that its builder must agree on.
func TestOnlyTheCommandImportsClientGo(t *testing.T) {
	const module = "github.com/klogtrace/klogtrace/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`,
		module+"receiver/...", module+"processor/...", module+"connector/...", module+"internal/...", module+"cmd/...").Output()
	require.NoError(t, err)
	var importers []string
	for line := range strings.Lines(string(out)) {
		if name, imports, _ := strings.Cut(line, " "); strings.Contains(imports, "k8s.io/") {
			importers = append(importers, strings.TrimPrefix(name, module))
		}
	}
	assert.ElementsMatch(t, []string{"cmd/klogtrace", "internal/collect"}, importers)
}
