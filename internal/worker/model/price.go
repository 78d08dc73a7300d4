package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Price is what a million tokens of each kind cost, in US dollars.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// ParsePrice reads INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]]. The defaults err on the dear side: reading the cache costs
// as much as input, and writing it a quarter more.
func ParsePrice(text string) (Price, error) {
	wrong := fmt.Errorf("price %q is not INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]] "+
		"in US dollars per million tokens, such as 3,15", text)
	var amounts []float64
	for part := range strings.SplitSeq(text, ",") {
		amount, ok := ParseDollars(part)
		if !ok {
			return Price{}, wrong
		}
		amounts = append(amounts, amount)
	}
	if len(amounts) < 2 || len(amounts) > 4 {
		return Price{}, wrong
	}
	all := [4]float64{2: amounts[0], 3: 1.25 * amounts[0]}
	copy(all[:], amounts)
	return Price{all[0], all[1], all[2], all[3]}, nil
}

// ParseDollars reads an amount that is not negative.
func ParseDollars(text string) (amount float64, ok bool) {
	amount, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(text), "$"), 64)
	return amount, err == nil && amount >= 0 && !math.IsInf(amount, 0)
}

// Of returns what tokens cost.
func (p Price) Of(u Usage) float64 {
	perMillion := p.Input*float64(u.Input) + p.Output*float64(u.Output) +
		p.CacheRead*float64(u.CacheRead) + p.CacheWrite*float64(u.CacheWrite)
	return perMillion / 1e6
}
