package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

const (
	stormEvent = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%s","stage":"%s",` +
		`"requestURI":"/api/v1/namespaces/team-%[3]d/configmaps/settings","verb":"get","user":{%[4]s},"sourceIPs":["10.0.0.%[3]d"],` +
		`"userAgent":"operator-%[3]d/v1.0.0 (linux/amd64)","objectRef":{"resource":"configmaps","namespace":"team-%[3]d","name":"settings","apiVersion":"v1"},` +
		`"responseStatus":{"metadata":{},"code":%[5]d},"requestReceivedTimestamp":"%[6]s","stageTimestamp":"%[7]s","annotations":{%[8]s}}` + "\n"
	stormError = `E%s       1 authentication.go:75] "Unable to authenticate the request" err="[invalid bearer token, service account token has expired]"` + "\n"
)

// generateStorm writes an audit log and a server's log of trouble that never lets up. Of 100 requests a
// second from 200 clients, 40 get a 429, 20 have an expired token, and 20 wait for etcd for 1 to 10 s.
func generateStorm(dir string, size int64) (c counts, err error) {
	var serverLog []byte
	err = writeFile(filepath.Join(dir, "audit.log"), func(out *bufio.Writer) {
		random := rand.New(rand.NewPCG(1, 2))
		for now := firstDay; c.bytes < size; now = now.Add(10 * time.Millisecond) {
			client := random.IntN(200)
			stage, user := "ResponseComplete", fmt.Sprintf(`"username":"system:serviceaccount:team-%d:operator"`, client)
			code, took, annotations := 200, time.Millisecond, ""
			switch random.IntN(5) {
			case 0, 1:
				code = 429
				c.ours.records++
			case 2:
				stage, user, code = "ResponseStarted", "", 401
				serverLog = fmt.Appendf(serverLog, stormError, now.Format(headerLayout))
				c.ours.records++
			case 3:
				took = time.Duration(1000+random.IntN(9000)) * time.Millisecond
				annotations = fmt.Sprintf(`"%setcd":"%s","%[1]stotal":"%[3]s"`, latencyPrefix, took-time.Millisecond, took)
				c.slow, c.ours.spans = c.slow+1, c.ours.spans+2
			}
			n, _ := fmt.Fprintf(out, stormEvent, newUUID(random), stage, client, user, code, now.Add(-took).Format(jsonLayout), now.Format(jsonLayout), annotations)
			c.bytes += int64(n)
		}
	})
	return c, errors.Join(err, os.WriteFile(filepath.Join(dir, "apiserver.log"), serverLog, 0o600))
}
