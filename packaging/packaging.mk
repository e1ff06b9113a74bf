# Installation and the Debian package. Included by the Makefile.

DEB_MAINTAINER ?= switchmark maintainers
TARGET = $(DESTDIR)$(PREFIX)
MANUAL := share/man/man1/switchmark.1
COMPLETION := share/bash-completion/completions/switchmark
DOCUMENTS := README.md LICENSE action.yml $(wildcard docs/*.* examples/* ci/workflows/*.yml ci/ansible/*) results/reference/report.md \
	results/reference/figures/01-frontier.svg

.PHONY: install uninstall deb

install: all
	install -D -t '$(TARGET)/bin' $(BUILD)/switchmark $(BUILD)/switchmark-load
	install -D -m 644 packaging/switchmark.1 '$(TARGET)/$(MANUAL)'
	install -D -m 644 packaging/completion.bash '$(TARGET)/$(COMPLETION)'
	install -D -m 644 -t '$(TARGET)/include/switchmark' include/switchmark/adaptive.h
	install -D -m 644 -t '$(TARGET)/share/switchmark' dropin/kepler.bpf.c $(BUILD)/dropin/kepler.bpf.o
	for file in $(DOCUMENTS); do install -D -m 644 $$file '$(TARGET)'/share/doc/switchmark/$$file; done

uninstall:
	rm -f '$(TARGET)/bin/switchmark' '$(TARGET)/bin/switchmark-load' '$(TARGET)/$(MANUAL)' '$(TARGET)/$(COMPLETION)'
	rm -rf '$(TARGET)/share/doc/switchmark' '$(TARGET)/share/switchmark' '$(TARGET)/include/switchmark'

deb: all
	rm -rf $(BUILD)/deb
	umask 022 && $(MAKE) install DESTDIR=$(BUILD)/deb/debian/switchmark PREFIX=/usr
	packaging/make-deb $(BUILD) '$(VERSION)' '$(DEB_MAINTAINER)'
