package turn

// Refuse returns the verdict on a call that cannot be put to Gate.
func Refuse(why error) Verdict { return Verdict{Refusal: refusalMark + why.Error() + "."} }
