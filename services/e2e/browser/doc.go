// Package browser tests the web app in Chromium, against a whole Belfry.
package browser
