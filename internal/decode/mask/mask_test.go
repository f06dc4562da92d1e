package mask

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/model"
)

// In each of these, what stands between « and » is secret.
var secretTexts = []string{
	`Post "https://«admin»:«hunter2»@hook.test:443/x?timeout=10s": EOF`,
	`https://«ghp_abc»@git.test/repo`,
	`postgres://«kine»:«p@ss/w?rd»@db.test:5432/kine?sslmode=disable&password=«x»`,
	`postgres://«kine»:«12/ab»@db.test/kine`,
	`mysql://«kine»:«hunter2»@tcp(db.test:3306)/kine`,
	`dial kine:«hun/ter2»@tcp(db.test:3306)/kine failed`,
	`host=db.test user=kine password=«hunter» dbname=kine`,
	`host=db.test password='«two words»' dbname=kine`,
	`URI="/api/v1/namespaces/a/pods/b/exec?command=«mysql»&command=«-phunter2»&container=c&stdin=true"`,
	`"/proxy/x?limit=5\u0026access_token=«abc»\u0026labelSelector=a%3Db"`,
	`/proxy/x?flag&sig=«abc»&amp;k=«v»: timeout`,
	`/proxy/x?a:b=«abc»&limit=1`,
	`/proxy/x#access_token=«abc»`,
	`{"discovery-token":"«abc»","token": "«a\"b»","name":"x"}`,
	`err="bad {\"password\":\"«a b»\",\"user\":\"x\"}"`,
	`patch {"data":{«"tls.key":"YWJj"»},"kind":"Secret"}`,
	`&Secret{Data:map[string][]byte{«key: [97 98]»},Type:Opaque}`,
	`{Token:«abc.def» Audiences:[]}`,
	`accept:*/*,token:«abc»,verb:GET`,
	`FLAG: --client-secret="«abc»"`,
	`k3s server --token «K10abc::server:def» --debug`,
	`"args":["etcd","--discovery-token","«abc»","--auth-token=«x»"]`,
	`AWS_SECRET_ACCESS_KEY=«abc/def»`,
	`password: «hunter2»`,
	`Authorization: Bearer «abc123def»`,
	`authorization: bearer «abcdef»`,
	`map[Authorization:[«Basic YTpi»] Accept:[*/*]]`,
	`sent Bearer «sha256~Abc1».`,
	`rejected «eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0.c2ln»: expired`,
	"-----BEGIN RSA PRIVATE KEY-----«\nMIIabc\n»-----END RSA PRIVATE KEY-----",
	`cmd=[«"sh","-c","echo [x]"»] timeout="1s"`,
	`secret="«Ab+c=»"`,
	`password="«cut off»`,
	`parse "postgres://«k»:«abc/d»@db:5432/k": invalid port "«:abc»" after host`,
	`msg="parse \"postgres://«k»:«a%zz»@db/k\": invalid URL escape \"«%zz»\""`,
	`parse "postgres://«k»:«two words»@db/k": net/url: invalid userinfo`,
	`k:«abc»@(db:3306)/k and k:«abc»@/kine and k:«abc»@tcp6(db)/k`,
	`redirect=https%3A%2F%2F«u%3Aabc»%40h%2Fx`,
	"&Container{Name:a,Command:[«sh -c a]\nb»],Args:[«--x=] y»],WorkingDir:,Env:[]EnvVar{EnvVar{Name:A,Value:«b,} c\nd»,ValueFrom:nil,},EnvVar{Name:B,Value:,ValueFrom:nil,},},} start failed",
	`{Name:a Command:[] Args:[«b»] WorkingDir: Env:[{Name:A Value:«b c» ValueFrom:nil} {Name:B Value: ValueFrom:nil}]}`,
	`HTTPHeader{Name:X-Key,Value:«a b»,},},`,
	`core.Container{Args:[]string{«"a", "b"»}, Env:[]core.EnvVar{core.EnvVar{Name:"A", Value:"«b»"}}}`,
	`{"name":"DB","value":"«a»"} err="{\"name\": \"DB\", \"value\": \"«a»\"}"`,
	`env:[map[name:DB value:«a b»]]`,
	"env:\n- name: DB\n  value: «a b»\n",
	`failed to validate K10abcdef0123::«server:abc»: EOF`,
	`token "abcdef.«0123456789abcdef»" not found; sent 07401b.«f395accd246ae52d».`,
	`{"discovery-url":"«https://d.test/abc»"} --discovery=https://discovery.etcd.io/«abc»`,
	`Authorization: Token «abcdef» and authorization: token «abc123» and Proxy-Authorization: Negotiate «abc»`,
	`Server=db;Uid=k;Pwd=«abc»; --db-pass=«abc» tokens=[«"a"»]`,
	`{"auths":{"r":{"auth":"«YTpi»"}}}`,
	`map[data:map[«tls.key:YWJj»] metadata:map[name:a]]`,
	`{"data":map[string]interface {}{«"a":"b"»}, "kind":"Secret"}`,
	`/proxy/x?limit=5;key=«a;b»&«abc123»&watch`,
	`secret="«0123456789abcdef»"`,
	`login with password: «swordfish» and user: me; token: «abcdef», api_key: «Abc»`,
	`Get "https://a.test/x?limit=1&key=«two words»": EOF`,
	`err="Get \"https://a.test/x?key=«say \\\"two words\\\" twice»\": EOF"`,
	`/exec?container=c&command=«echo two words»`,
	`called /exec?command=«echo two words»&labelSelector=a in (b)&sig=«abc» and failed & left`,
	`invalid token: «0123456789abcdef0123456789abcdef»: not found; bad password: «Swordfish»: denied`,
	`KeyData:[]uint8{«0x2d, 0x42»}, CAData:[]uint8{0x1}`,
	`{"variable-name":"ETCD_DISCOVERY_PASSWORD","variable-value":"«abc»"} --certificate-key «0a1b»`,
	`request "txn:<success:<request_put:<key:\"/registry/secrets/a/b\" value:\"«k8s\\000\\\"abc»\" > > >" took too long`,
	`illegal base64 data, error found in #10 byte of ...|«b":"abc"},"ki»|..., bigger context ...|«a":{"db":"abc"},"kind":"Secret"»|...`,
	`refused k8s-aws-v1.«aHR0cHM6Ly9z», ya29.«c.b0Abc» and hvs.«CAESIabc».`,
	`oc login with sha256~«Zk3_aB9-x0Qw7LmN2pRs5tUv», --ssh-key=«AAAAB3Nza» psk=«c2VjcmV0» dop_v1_«9f8e7d6c5b4a39281706f5e4d3c2b1a0»`,
	`pulled with ghp_«16C7e42F292c6912», glpat-«aB3-x_9» and xoxb-«1234-5678-aBcD»; sent bearer «abc123», bad password "«a b»"`,
	`values(?, ?) : [[/registry/secrets/a/b 1 0 [«107 56 115 0 10 12»] [«123 34 97 34»] []]]`,
	"  \tName: \"A\",\n- \tValue:     \"«old»\",\n+ \tValue:     \"«new»\",\n  \tValueFrom: nil,",
	`    \"Name\": \"A\",\n-   \"Value\": \"«old»\",\n+   \"Value\": \"«new»\",\n    \"ValueFrom\": null`,
	`{"role_id":"a","secret_id":"«abc»"} grant_type=x&client_assertion=«abc» --vpn-auth=name=tailscale,joinKey=«abc» bindPW: «abc»`,
	`Ocp-Apim-Subscription-Key: «abc» x-functions-key: «abc» TS_AUTHKEY=«abc» pkcs11:object=a;pin-value=«1234»`,
	`"tls.key":"«LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0tCk1+/a==»", bad key «LS0tLS1CRUdJTiBQ».`,
	`basic-auth=https://«u»:«p»@a.test oauth="client_secret=«abc»" bypass=password=«abc»`,

	// Paths.
	`https://a.test/«kXb7QwZpL2mN9vRt4Y» https://a.test/.well-known/openid-configuration`,
	`Post "https://hooks.slack.com/services/T0001/«B0002»/«abc»?timeout=10s": EOF`,
	`sent to hooks.slack.com/services/T0001/«B0002»/«abc»: EOF`,
	`https://api.telegram.org/bot123:«AA-b_c»/sendMessage and /bot45:«abc»/getMe`,
	`https://discord.com/api/webhooks/1234567890123456789/«a-b» https://hooks.zapier.com/hooks/catch/123/«abc»/`,
	`https://a.test/webhookb2/«0a1b2c3d-0000-4000-8000-0123456789ab@0a1b»/IncomingWebhook/«0123456789abcdef0123456789abcdef»`,
	`https://a.test/v1/input/«kXb7Qw-ZpL2m_N9vRt4Y»/logs, https://a.test/hooks/«xq3rbo8tjfgm9pnwu1ydhkzace».`,
	`https://«u»:«p»@a.test/token/«swordfish»/validate https://a.test/api/v1/api-key/«abc» wss://a.test/with/key/«abc»`,
	`/token/«abc» path="/token/«abc»"`,
	`/api/v1/namespaces/a/services/https:b:443/proxy/access_token/«abc»/x?limit=1`,
	`https://a.test/api/v1/namespaces/token/pods/b/proxy/password/«abc»`,

	// Spaces around the sign.
	`host = db password = «abc» dbname = kine; password ='«a b»' password= «abc» user=k`,
	"token\t=\t\"«a b»\", secret = «abc», 'password' => '«abc»', self.password == '«abc»'",
	`{"password" : "«abc»"} password:    «abc»`,

	// Validation.
	`Secret "a" is invalid: [data[tls.key]: Invalid value: "«a\"b»": bad, stringData.x: Invalid value: «123»: bad]`,
	`err="Pod \"a\" is invalid: spec.containers[0].env[1].value: Invalid value: \"«a b»\": bad"`,
	`data[a]: Invalid value: «[]byte{0x61, 0x62}»: bad, data: Invalid value: «{"a":"}: b"}»: bad`,
	`data: Invalid value: «map[string]interface {}{"a":"b"}»: bad; spec.args: Invalid value: «["-p","x"]»: bad`,
	`spec.db.password: Invalid value: "«abc»": spec.db.password in body must be of type byte: "«abc»"`,
	`spec.tokens[1]: Duplicate value: "«abc»", metadata.annotations[a.test/api-key]: Unsupported value: "«abc»": supported values: "a"`,
	`spec.env.DB_URL: Invalid value: "«abc»", livenessProbe.httpGet.httpHeaders[0].value: Invalid value: "«abc»"`,
	`.spec.containers[name="a"].env[name="B"].value: expected string, got &value.valueUnstructured{Value:«1234»}`,
	`[{"op":"add","path":"/data/a","value":"«YQ==»"},{"path": "/spec/containers/0/env/1/value", "value": "«a»"},{"path":"/spec/a","value":"b"}]`,

	// Headers.
	`Authorization: «Kb7QwZpL2mN9vRt4Yx» was refused`,
	`net/http: invalid header field value "«abc\n»" for key X-Key; invalid token "«kXb7QwZpL2mN9vRt4Y»"`,
	`Cookie: «a=two words; secure; b={"c":"d"}; e=f»: refused; code=1`,
	`Cookie: «a=1; b=2;c=3; __Host-d.e="4"; f=5» was refused`,
	`err="sent Cookie: «a=1; b=\"2\"; c=YQ==»" code=1`,
	"Cookie: «a=1; b=2»\r\nAccept: */*",
	`map[Cookie:[«a=1; b=2»]] cookies=«a=1; b=2»`,
	`Authorization: Digest «username="a", response="b"» and Authorization: AWS4-HMAC-SHA256 «Credential=a/b, Signature=c»`,

	// Lists of arguments.
	`--token=«two words»`,
	`"args":["--password","«two words»","--token=«two words»","-password", "«-abc»","--v=2"]`,
	`err="bad {\"args\": [\"--password\", \"«a b»\"]}" and \\\"--token\\\",\\\"«abc»\\\"`,
	`args:[--password «abc» --v=2] ['--password', '«a b»'] []string{"--api-key", "«abc»"} ["--token" "«abc»"] [--token,«abc»]`,
	"\"args\": [\n  \"--password\",\n  \"«abc»\"\n]\nargs:\n- --token\n- «abc»\n- --v=2",
	`args:\n  - --token\n  - «abc»\n  - --v=2`,
	`etcdctl --user=root:«abc» get; curl -u me:«abc» x; ["--user","root:«a b»"]`,

	// A login without a scheme.
	`proxyconnect tcp: dial tcp: address me:«abc»@a.test:3128: too many colons in address`,
	`HTTPS_PROXY=me:«abc»@a.test invalid proxy address "me:«abc»@a.test" via me:«abc»@proxy.a.test`,
	`me:«p@s/s»@10.0.0.1:3128 me@a.test:«abc»@[::1]:3128 me:«abc»@10.0.0.1 me:«a!c»@a.test user:«password»@host`,
	`using proxy server me:«abc»@a.test`,
	`sent to me:«Abc1»@a.test`,
}

var harmlessTexts = []string{
	`Get "https://10.0.0.1:6443/api/v1/pods?fieldSelector=spec.nodeName%3Da&labelSelector=token=x&limit=500&timeout=5s&continue=eyJ2IjoxfQ": EOF`,
	`https://a.test/apis/user.openshift.io/v1/users/me@b.test`,
	`https://a.test:443/users/me@b.test, https://[::1]:443/users/me@b.test`,
	`endpoints [https://a.test:2379,https://b.test:2379] of me@b.test`,
	`[invalid bearer token, service account token has expired]`,
	`failed to fetch token: pods "a" not found; wrong password: Unauthorized; no credentials: can't read`,
	`Get "https://a.test/pods?labelSelector=a in (b)&limit=5": EOF`,
	`failed to get token: context deadline exceeded`,
	`invalid token: oidc: verify token: x509: certificate has expired`,
	`unable to fetch token: Post "https://a.test/token": dial tcp vault-token:443: i/o timeout`,
	`user "system:serviceaccount:token:default" cannot get secret="kube-system/my-tls"`,
	`cannot delete secret "default-token": etcdserver: request timed out`,
	`subresource:token,verb:POST automountServiceAccountToken:true`,
	`--token-auth-file=/etc/tokens --enable-bootstrap-token-auth --v=2`,
	`"command failed" err="unknown command: x1"`,
	`Bearer token is missing; Basic auth is off; Bearer realm="x"`,
	`SELECT * FROM kine WHERE name = ? AND id>?`,
	`-----BEGIN CERTIFICATE-----`,
	`"Unable to retrieve pull secret" secret="regcred" secret="team1/registry0123456789"`,
	`[name: Invalid value: "A", metadata.name: Required value: name is required]`,
	`events "master.17a8b9c0d1e2f3a4" is forbidden: lookup server.controllerplanes on [fd00:10::a]:53`,
	`W | auth: simple token is not signed; authorization: token expired; --client-cert-auth=x bypass=1`,
	`image a.test/b:1@sha256:abc: invalid character 'x'; bad data: {1 2}`,
	`failed to list a.test/v1, Kind=ExternalSecret: conversion webhook for a.test/v1beta1, Kind=ExternalSecret failed: EOF`,
	`failed to list a.test/v1, Kind=Token: whatever; failed to watch *v1.Secret: very short watch`,
	`oauth2: cannot fetch token: 401 Unauthorized; failed to get token: i/o timeout; getting credentials: decoding stdout`,
	`failed to retrieve credentials: NoCredentialProviders: no valid providers; failed authorization: RBAC: no role`,
	`failed to fetch token: pod "a" not found; failed to fetch token: serviceaccounts is forbidden`,
	`fl_authorization="1.2s" {"apiserver.latency.k8s.io/authorization":"85.3µs"}`,
	`lookup hvs.vault.svc.cluster.local: no such host`,
	`https://10.0.0.1/api/v1/namespaces/token/secrets/db-0123456789abcdef0123 https://a.test/api/v1/namespaces/a/serviceaccounts/b/token`,
	`https://a.test/k8s/clusters/c-m-1/apis/a.test/v1/tokens/0a1b2c3d-0000-4000-8000-0123456789ab/status`,
	`/api/v1/namespaces/proxy/secrets/a1b2c3d4e5f6a7b8c9 /registry/pods/token/a /var/run/token/a /api/v1/nodes/a/proxy/metrics/cadvisor`,
	`https://a.svc:443/mutate-infrastructure-cluster-x-k8s-io-v1beta1-metal3machinetemplate?timeout=10s https://a.svc/validate-v1-secret`,
	`https://a.svc/validate/fail/finegrained/route53healthchecks https://a.svc/webhooks/v1/CustomResourceConversion https://a.svc/secret/validate`,
	`https://a.test/v1/auth/token/lookup-self https://a.test/v1/secret/data/a https://a.test/v1/auth/kubernetes/login`,
	`https://a.test:2380/raft/stream/message/8e9e05c52164694d https://a.test/v2/a/blobs/sha256:0123456789abcdef0123456789abcdef`,
	`https://a.test:10250/containerLogs/token/a-0123456789abcdef0123/b unix:///run/containerd/s/0123456789abcdef0123456789abcdef`,
	`rpc error: code = Unknown desc = token expired; user=a password= dbname=b; --token= --v=2`,
	`spec.containers[0].env[0].name: Invalid value: "1 A": bad, spec.tolerations[0].value: Invalid value: "a b", env[0].valueFrom: Invalid value: ""`,
	`data[a/b]: Invalid value: "a/b": a valid config key, data[.dockercfg]: Invalid value: "<secret contents redacted>": bad`,
	`spec.secretName: Invalid value: "A", metadata.labels: Invalid value: "a b", spec.automountServiceAccountToken: Invalid value: true`,
	`["--use-token","--v=2","--token-file","/a"] the "--token" flag, --token, or --password; --user=1000:1000 --user system:admin`,
	`User "oidc:me@a.test" and system:admin@kubernetes, serviceAccount:a@b.iam.test, https://a.test#me@b.test, git@a.test:b/c`,
	`accept:a,name:me@a client:b,url:/apis/a/v1/users/me@a.test/status,verb:GET caller:client-go@v0.30.1/a.go:12 a.test:5000/b:1@sha256:0123`,
	`arn:aws:sts::123:assumed-role/Admin/me@a.test; kube-proxy: User "oidc:me@a" cannot get token "default-token-a1b2c"`,
	`the --token flag is deprecated`,
	`Get "https://a.test/0a1b2c3d-0000-4000-8000-0123456789ab/v2.0/.well-known/openid-configuration": EOF, Post "https://a.test/decrypt?api-version=7.3"`,
	`getting credentials: exec plugin cannot support interactive mode; no credentials: EC2RoleRequestError: no role`,
	`failed to verify token: certificate has expired; failed to get token: node "a" not found; failed authorization: webhook returned 500`,
	`highs_and_lows, invalid bearer token, "wrong password " and [107 56]`,
}

func TestText(t *testing.T) {
	for _, marked := range secretTexts {
		var want strings.Builder
		for piece := range strings.SplitSeq(marked, "»") {
			before, _, isSecret := strings.Cut(piece, "«")
			if want.WriteString(before); isSecret {
				want.WriteString(Hidden)
			}
		}
		assert.Equal(t, want.String(), Text(strings.NewReplacer("«", "", "»", "").Replace(marked)))
		assert.Equal(t, want.String(), Text(want.String()))
	}
	for _, text := range harmlessTexts {
		assert.Equal(t, text, Text(text))
		assert.Zero(t, testing.AllocsPerRun(1, func() { Text(text) }), text)
	}
}

func TestEveryPrefixOfATokenIsASign(t *testing.T) {
	for _, prefix := range tokenPrefixes {
		assert.Equal(t, "sent "+prefix+Hidden, Text("sent "+prefix+"aB1"))
	}
}

func TestPiecesOfTextsStayValid(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 2)), []rune(strings.Join(append(secretTexts, harmlessTexts...), " "))
	for range 20_000 {
		var text string
		for range 4 {
			at := random.IntN(len(all))
			text += string(all[at:min(len(all), at+random.IntN(20))])
		}
		masked := Text(text)
		assert.True(t, masked == text || hasSign(text), text)
		assert.Equal(t, masked, strings.ToValidUTF8(masked, ""), text)
	}
}

// plant sets each plain string below v, and notes it by its path.
func plant(v reflect.Value, path string, planted map[string]*string) {
	switch {
	case v.Type() == reflect.TypeFor[*model.Server](), v.Type() == reflect.TypeFor[*model.Trace](), !v.CanSet():
	case v.Type() == reflect.TypeFor[string]():
		v.SetString("password=hunter2")
		planted[path] = v.Addr().Interface().(*string)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		plant(v.Elem(), path, planted)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		plant(v.Index(0), path, planted)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			plant(v.Field(i), path+"."+v.Type().Field(i).Name, planted)
		}
	case v.Kind() == reflect.Map, v.Kind() == reflect.Interface:
		panic("plant does not look into " + path)
	}
}

func TestEveryTextOfTheModelIsMasked(t *testing.T) {
	trace, event, planted := &model.Trace{}, &model.Event{}, map[string]*string{}
	plant(reflect.ValueOf(trace).Elem(), "Trace", planted)
	plant(reflect.ValueOf(event).Elem(), "Event", planted)
	assert.Greater(t, len(planted), 50)
	Trace(trace)
	Event(event)
	for path, text := range planted {
		assert.Equal(t, "password="+Hidden, *text, "model.go must mask %s", path)
	}
}

func TestAKeyShowsAFieldToBeSecret(t *testing.T) {
	event := &model.Event{Fields: model.Fields{{Key: "token", Number: 123456}, {Key: "apiKey", Text: "abc"}, {Key: "key", Text: "/registry/a"}}}
	Event(event)
	assert.Equal(t, model.Fields{{Key: "token", Text: Hidden}, {Key: "apiKey", Text: Hidden}, {Key: "key", Text: "/registry/a"}}, event.Fields)
}

// The time for each byte must not grow with the length, whatever is repeated.
func BenchmarkText(b *testing.B) {
	for _, piece := range []string{
		harmlessTexts[0], "a://b:c/", "?a", "?a=b ", `"/?a=b `, "&limit=1 ", "?&", "--", "token:", "token=true ", "eyJ", "Basic ", `"data":`, "secret=a,", "Args:[", "{Name:a,Value:b}", "%3A%2F%2F", "a::", "a.",
		"http://a/", "/pods/a/proxy", "/token", "/services/T", "/bot1:", "a:b@,", "@ ", "a@", " -", `"-token `, `"-u=`, "-u=", " = ", "cookie:a=b; ", `cookie:a="`,
		"data: Invalid value: [", `Value:"`, "ghp_", "\\", "-u\n", "password '", "a:",
		"cookie: a ", "token \"", "value:", "a: Invalid value: ", "[123 34 ", "token= ",
	} {
		text := strings.Repeat(piece, 1<<20/len(piece))
		b.Run(piece[:min(len(piece), 10)], func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Text(text)
			}
		})
	}
}
