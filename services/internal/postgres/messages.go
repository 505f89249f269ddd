package postgres

import (
	"encoding/json"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

var (
	// EncodeJSON spells a message as it is stored.
	EncodeJSON = protojson.MarshalOptions{UseProtoNames: true}
	// DecodeJSON passes over unknown fields, which a newer process may have written during an upgrade.
	DecodeJSON = protojson.UnmarshalOptions{DiscardUnknown: true}
)

// messagesAsJSON has a connection read and write protobuf messages as jsonb. sqlc.yaml says which column holds which.
func messagesAsJSON(conn *pgx.Conn) {
	codec := messageCodec{&pgtype.JSONBCodec{Marshal: json.Marshal, Unmarshal: unmarshal}}
	conn.TypeMap().RegisterType(&pgtype.Type{Name: "jsonb", OID: pgtype.JSONBOID, Codec: codec})
}

func unmarshal(data []byte, target any) error {
	if message, ok := target.(proto.Message); ok {
		return DecodeJSON.Unmarshal(data, message)
	}
	return json.Unmarshal(data, target)
}

// messageCodec plans for a message itself, because pgx would pass Marshal a copy of the struct.
type messageCodec struct{ *pgtype.JSONBCodec }

func (c messageCodec) PlanEncode(m *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	if _, ok := value.(proto.Message); ok && format == pgtype.TextFormatCode {
		return c
	}
	return c.JSONBCodec.PlanEncode(m, oid, format, value)
}

func (messageCodec) Encode(value any, buf []byte) ([]byte, error) {
	return EncodeJSON.MarshalAppend(buf, value.(proto.Message))
}
