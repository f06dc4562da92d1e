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

func TestPiecesOfTextsStayValid(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 2)), []rune(strings.Join(append(secretTexts, harmlessTexts...), " "))
	for range 20_000 {
		var text string
		for range 4 {
			at := random.IntN(len(all))
			text += string(all[at:min(len(all), at+random.IntN(20))])
		}
		masked := Text(text)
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
	for _, piece := range []string{harmlessTexts[0], "a://b:c/", "?a", "?a=b ", `"/?a=b `, "&limit=1 ", "?&", "--", "token:", "token=true ", "eyJ", "Basic ", `"data":`, "secret=a,", "Args:[", "{Name:a,Value:b}", "%3A%2F%2F", "a::", "a."} {
		text := strings.Repeat(piece, 1<<20/len(piece))
		b.Run(piece[:min(len(piece), 10)], func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Text(text)
			}
		})
	}
}
