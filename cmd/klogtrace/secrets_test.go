package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

const (
	// planted holds a secret in each form that a program prints, and after them a word that must stay.
	planted = `https://me:s3cr3t1@a.test/x?limit=5&access_token=s3cr3t2 password=s3cr3t3 me:s3cr3t4@tcp(db) Bearer s3cr3t5 eyJh.s3cr3t6.x ` +
		`https://a.test/services/T01/B01/s3cr3t https://a.test/bot1:s3cr3t/x https://a.test/token/s3cr3t password = s3cr3t me:s3cr3t@a.test:3128 ` +
		`data[a]: Invalid value: "s3cr3t": bad ["--password","a s3cr3t"] Cookie: a=s3cr3t; b=s3cr3t stays`
	// plantedQuery is that of an exec.
	plantedQuery = `?command=s3cr3t7&access_token=s3cr3t8&timeout=9s`
	plantedPath  = "/api/v1/namespaces/a/pods/b/proxy/token/s3cr3t" + plantedQuery
	plantedID    = "00000000-0000-4000-8000-000000000001"
)

// logsWithSecrets returns a log of each kind, with secrets wherever it has free text.
func logsWithSecrets() map[string]string {
	const header = "E0310 11:00:01.000000       1 a.go:1] "
	const webhook = `failed calling webhook "a.test": failed to call webhook: Post "https://me:s3cr3t9@a.test/x/token/s3cr3t` + plantedQuery + `": ` + planted
	quoted := strconv.Quote(planted)
	etcd := func(level, rest string) string {
		return `{"level":"` + level + `","ts":"2026-03-10T11:00:01.000Z","caller":"etcdserver/server.go:1",` + rest + "}\n"
	}
	return map[string]string{
		"block": logtest.Block(1, 0, 900, `"Get" accept:`+planted+`,audit-id:`+plantedID+`,token:s3cr3t,url:`+plantedPath+`,user-agent:`+planted+`,verb:GET`,
			`---`+quoted+` err:`+planted+` 800ms (11:00:00.800)`),
		"old block": logtest.Block(2, 0, 900, `"Get `+plantedPath+`"`, logtest.Step(planted, 0, 800)),
		"fragment":  `Trace[3]: ---` + quoted + " 1ms (11:00:00.001)\n",
		"message":   header + planted + "\n",
		"pairs":     header + `"Failed" err=` + quoted + ` token="s3cr3t" password=12345678 object={"apiKey":"s3cr3t"} note=<` + "\n\t" + planted + "\n >\n",
		"json":      `{"ts":1773140401000.1,"caller":"a/a.go:1","msg":` + quoted + `,"err":` + quoted + `,"token":"s3cr3t","object":{"password":"s3cr3t"}}` + "\n",
		"webhook":   "W0310 11:00:01.000000       1 dispatcher.go:1] Failed calling webhook, failing closed a.test: " + webhook + "\n",
		"lease":     header + `error retrieving resource lock kube-system/a: Get "https://a.test/leases/a` + plantedQuery + `": ` + planted + "\n",
		"timeout":   header + `timeout or abort while handling: method=GET URI="` + plantedPath + `" audit-ID="` + plantedID + "\"\n",
		"impacted": header + "Error in audit plugin 'webhook' affecting 1 audit events: EOF\nImpacted events:\n" +
			`2026-03-10T11:00:01Z AUDIT: id="x" stage="ResponseComplete" method="create" uri="` + plantedPath + `" response="101"` + "\n",
		"crash": header + "x\npanic: " + planted + "\n\ngoroutine 1 [running]:\nmain.main()\n",
		"fatal": header + `"command failed" err=` + quoted + "\n",
		"request line": `I0310 11:00:01.000000       1 httplog.go:132] "HTTP" verb="GET" URI="` + plantedPath + `" latency="2s" userAgent=` + quoted +
			` audit-ID="` + plantedID + `" srcIP="192.0.2.1:1" resp=500 addedInfo=` + strconv.Quote("logging error output: "+quoted) + "\n",
		"audit": `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Request","auditID":"` + plantedID + `","stage":"ResponseComplete","requestURI":"` +
			strings.ReplaceAll(plantedPath, "&", `\u0026`) + `","verb":"get","user":{"username":` + quoted + `,"extra":{"a":["s3cr3t"]}},"userAgent":` + quoted +
			`,"responseStatus":{"message":` + quoted + `,"code":500},"requestObject":{"data":"s3cr3t"},"requestReceivedTimestamp":"2026-03-10T11:00:00.000000Z",` +
			`"stageTimestamp":"2026-03-10T11:00:02.000000Z","annotations":{"a":"s3cr3t"}}` + "\n",
		"etcd": etcd("info", `"msg":"starting an etcd server","etcd-version":"3.6.4","discovery-token":"s3cr3t","discovery-url":`+quoted) +
			etcd("warn", `"msg":"invalid auth token","token":"s3cr3t","error":`+quoted) +
			etcd("warn", `"msg":"apply request took too long","took":"900ms","request":`+quoted+`,"error":`+quoted),
		"kubelet": `Mar 10 11:00:01 node kubelet[7]: E0310 11:00:01.000000       7 kuberuntime_manager.go:1] "Unhandled Error" err=` +
			strconv.Quote(`container &Container{Name:a,Command:[],Args:[-p s3cr3t],WorkingDir:,Env:[]EnvVar{EnvVar{Name:A,Value:s3cr3t,ValueFrom:nil,},},} start failed: `+planted) + "\n",
		"etcd text": "2026-03-10 11:00:01.000000 W | auth: invalid auth token: s3cr3t.12\n",
		"kine":      `time="2026-03-10T11:00:01Z" level=error msg=` + strconv.Quote("Failed to ping database connection: postgres://me:s3/cr3t@db/kine "+planted) + "\n",
	}
}

func TestNoOutputHoldsASecret(t *testing.T) {
	secret := regexp.MustCompile(`.{0,80}(cr3t|12345678\b).{0,40}`)
	for name, log := range logsWithSecrets() {
		t.Run(name, func(t *testing.T) {
			page, outputs := filepath.Join(t.TempDir(), "page.html"), map[string]string{}
			for _, args := range [][]string{
				{"convert"}, {"report", "--all", "--html", page}, {"report", "--json"}, {"report", "--all", "--markdown"}, {"show", plantedID},
			} {
				r := runWith(t, strings.NewReader(log), nil, append(args, "--min-severity=info")...)
				outputs[fmt.Sprint(args)] = r.stdout + r.stderr
			}
			outputs["page"] = contentOf(t, page)
			require.Contains(t, outputs["[convert]"], "REDACTED", "the log must reach the output")
			for command, output := range outputs {
				assert.Empty(t, secret.FindString(output), command)
			}
		})
	}
}

func TestMaskingKeepsWhatDiagnosisNeeds(t *testing.T) {
	got := runWith(t, strings.NewReader(logsWithSecrets()["webhook"]), nil, "convert").result(t).Events("apiserver.webhook.failure")
	require.Len(t, got, 1)
	assert.Equal(t, "https://REDACTED:REDACTED@a.test/x/token/REDACTED?command=REDACTED&access_token=REDACTED&timeout=9s", got[0].Attributes["url.full"])
	assert.True(t, strings.HasSuffix(got[0].Body, " stays"))
}

func TestAnUnknownMethodIsOther(t *testing.T) {
	for kind, log := range logsWithSecrets() {
		if kind != "timeout" && kind != "request line" {
			continue
		}
		got := runWith(t, strings.NewReader(strings.Replace(log, "GET", "PROPFIND", 1)), nil, "convert").result(t)
		all := []map[string]any{got.Records[0].Attributes}
		for _, span := range got.Roots() {
			all = append(all, span.Attributes)
		}
		for _, attributes := range all {
			assert.Equal(t, "_OTHER", attributes["http.request.method"], kind)
			assert.Equal(t, "PROPFIND", attributes["http.request.method_original"], kind)
		}
	}
}
