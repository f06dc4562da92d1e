package meaning

import "cmp"

// UnhandledError is the message of an entry whose error says it all.
const UnhandledError = "Unhandled Error"

// SummaryOf joins a structured entry's message and its error, as older versions print them.
func SummaryOf(message string, valueOf func(key string) string) string {
	err := cmp.Or(valueOf("err"), valueOf("error"))
	switch {
	case err == "":
		return message
	case message == UnhandledError:
		return err
	}
	return message + ": " + err
}
