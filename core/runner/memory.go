package runner

// This file refuses a run that would not fit in memory.

import "github.com/langkern/langkern/core/machine"

func (p *Plan) checkMemory() error {
	seeds := p.Spec.Seeds
	points := (seeds.PerClass + seeds.FewShot) * len(p.task.Labels)
	for _, texts := range seeds.Texts {
		points += len(texts)
	}
	if err := machine.CheckMemory(points, p.exact); err != nil {
		return p.document.Errorf("seeds", "%v", err)
	}
	return nil
}
