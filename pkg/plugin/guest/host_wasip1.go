package guest

//go:wasmimport belfry call
func hostCall(request *byte, size uint32) (answerSize uint32)

//go:wasmimport belfry read
func hostRead(answer *byte)

func exchange(request []byte) []byte {
	answer := make([]byte, hostCall(&request[0], uint32(len(request))))
	hostRead(&answer[0])
	return answer
}
