package review

// This file describes a session to its page.

const (
	// settledShare is the share of the other texts' labels that the latest answers may change, and count as no help.
	settledShare = 0.01
	// fewestPerLabel is how many answers there must first be for each label. With many labels, every answer helps only
	// a few texts, but there are many that have had no help yet.
	fewestPerLabel = 10
)

// state is the reply to every request.
type state struct {
	Description string   `json:"description"`
	Labels      []string `json:"labels"`
	// Row is the text to ask about. It is nil once none is left.
	Row *row `json:"row"`
	// Last is the answer that undo would take back.
	Last     *lastAnswer `json:"last"`
	Answered int         `json:"answered"`
	Skipped  int         `json:"skipped"`
	// Estimate is the mean confidence in the labels of the texts that have no answer.
	Estimate *float64 `json:"estimate"`
	// Trend is nil until there are enough labels to show one.
	Trend *trend `json:"trend"`
	// Command makes a model from the answers.
	Command string `json:"command"`
}

type row struct {
	ID    string `json:"id"`
	Text  string `json:"text"`
	Text2 string `json:"text2"`
	// Guesses has all the labels, with the likeliest first.
	Guesses    []string `json:"guesses"`
	Confidence float64  `json:"confidence"`
}

type lastAnswer struct {
	ID    string `json:"id"`
	Text  string `json:"text"`
	Label string `json:"label"`
}

// trend says whether answers still help. Half of the texts that are asked about are the hardest, so the score on them
// says little. What shows is whether the answers still change the model's mind about the other texts.
type trend struct {
	// Changed is the share of the texts with no answer that the latest Labels labels have given another label.
	Labels  int     `json:"labels"`
	Changed float64 `json:"changed"`
	Settled bool    `json:"settled"`
}

func (s *Session) state() state {
	st := state{Description: s.info.Description, Labels: s.info.Labels}
	if s.next >= 0 {
		item, guess := s.items[s.next], s.pool.Guess(s.next)
		st.Row = &row{
			ID: idOf(item), Text: item.Text, Text2: item.Text2, Guesses: guess.Labels, Confidence: guess.Confidence,
		}
	}

	isLabelled := map[int]bool{}
	for _, a := range s.file.answers {
		st.Last = &lastAnswer{ID: a.id, Text: a.Text, Label: a.label}
		if a.label != "" {
			isLabelled[s.indices[st.Last.ID]] = true
		}
	}
	st.Answered = len(isLabelled)
	st.Skipped = len(s.file.answers) - st.Answered
	s.addProgress(&st, isLabelled)
	return st
}

func (s *Session) addProgress(st *state, isLabelled map[int]bool) {
	others := float64(len(s.items) - st.Answered)
	if others == 0 {
		return
	}
	now, earlier := s.guessesAfter[st.Answered], s.guessesAfter[st.Answered-trendLabels]
	var confidence, changed float64
	for i := range s.items {
		if isLabelled[i] {
			continue
		}
		confidence += s.pool.Guess(i).Confidence
		if earlier != nil && earlier[i] != now[i] {
			changed++
		}
	}
	st.Estimate = new(confidence / others)
	if earlier != nil {
		st.Trend = &trend{Labels: trendLabels, Changed: changed / others}
		st.Trend.Settled = st.Trend.Changed <= settledShare && st.Answered >= fewestPerLabel*len(s.info.Labels)
	}
}
