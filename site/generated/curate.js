/*! Made by `npm run bundle`. Includes D3, © Mike Bostock; see the licences file. */
"use strict";(()=>{})();
